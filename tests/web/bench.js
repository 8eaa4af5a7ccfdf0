// usage: run.sh bench BUILD_DIR STATE_DIR
// For tests/bench/dashboard.cpp: prints "NAME VALUE" for each figure, on the lab in STATE_DIR.

import { readFileSync } from "node:fs";

import { median } from "../../server/web/static/core/lists.js";
import { launchBrowser } from "./support/browser.js";
import { Daemon } from "./support/daemon.js";
import { Visit } from "./support/visit.js";

const LOADS = 5;
const PAIRS = 15;
const REFRESH_S = 30;
const BENCHMARK = [
  "submit",
  "nbody",
  "--device",
  "cpu",
  "--n",
  "8192",
  "--max-time",
  "2s",
  "--target-error",
  "0.000001",
];

const [build, stateDirectory] = process.argv.slice(2);
const daemon = await new Daemon(build, ["--no-auth"], stateDirectory).start();
const browser = await launchBrowser();

// From following the link, in a browser with an empty cache, to the frame after the chart's.
async function firstChartSeconds(view, selector) {
  const times = [];
  for (let load = 0; load < LOADS; load += 1) {
    const { page } = await Visit.open(browser, daemon);
    await page.addInitScript((wanted) => {
      window.firstChartMs = new Promise((resolve) => {
        const look = () =>
          requestAnimationFrame(
            document.querySelector(wanted) ? () => resolve(performance.now()) : look,
          );
        look();
      });
    }, selector);
    await page.goto(`${daemon.url}#${view}`, { waitUntil: "commit" });
    times.push((await page.evaluate(() => window.firstChartMs)) / 1000);
    await page.context().close();
  }
  return median(times);
}

async function benchmarkSeconds() {
  return (await daemon.benchctl(...BENCHMARK)).results[0].timing.median_s;
}

// Pairs of runs with and without the fleet's page, in alternating order. The page is made to
// refresh during each run, which is ten times as often as it would.
async function slowdownPercent(visit) {
  const run = {
    async open() {
      await visit.go("/fleet");
      const [time] = await Promise.all([
        benchmarkSeconds(),
        visit.page.waitForTimeout(1000).then(() => visit.setHidden(false)),
      ]);
      return time;
    },
    async closed() {
      await visit.page.goto("about:blank");
      return benchmarkSeconds();
    },
  };
  const ratios = [];
  for (let pair = 0; pair < PAIRS; pair += 1) {
    const times = {};
    for (const state of pair % 2 === 0 ? ["open", "closed"] : ["closed", "open"]) {
      times[state] = await run[state]();
    }
    ratios.push(times.open / times.closed);
  }
  return 100 * (median(ratios) - 1);
}

// The CPU time of the daemon and of all Chromium's processes, over one period of an open page.
async function corePercent(visit) {
  const session = await browser.newBrowserCDPSession();
  async function usedSeconds() {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const [user, system] = readFileSync(`/proc/${daemon.pid}/stat`, "utf8").split(" ").slice(13);
    return processInfo.reduce(
      (total, { cpuTime }) => total + cpuTime,
      (Number(user) + Number(system)) / 100,
    );
  }
  await visit.go("/fleet");
  await visit.page.waitForTimeout(3000);
  const before = await usedSeconds();
  await visit.page.waitForTimeout(1000 * REFRESH_S);
  return (100 * ((await usedSeconds()) - before)) / REFRESH_S;
}

try {
  const [{ device }] = (
    await daemon.benchctl("results", "--device", "gpu", "--suite", "nightly", "--limit", "1")
  ).results;
  console.log("compare_s", await firstChartSeconds("/compare", ".bar"));
  console.log("device_s", await firstChartSeconds(`/device/${device.id}`, "canvas"));
  console.log("fleet_s", await firstChartSeconds("/fleet", ".tile"));
  const visit = await Visit.open(browser, daemon);
  console.log("core_percent", await corePercent(visit));
  console.log("slowdown_percent", await slowdownPercent(visit));
} finally {
  await browser.close();
  await daemon.remove();
}
