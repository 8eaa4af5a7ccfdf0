// Every view, in Chromium, on a daemon that has the fake worker and a made-up month of results.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { after, afterEach, before, test } from "node:test";

import { launchBrowser, settled } from "./support/browser.js";
import { Daemon } from "./support/daemon.js";
import { HOSTILE, NIGHTS, labResults, wholeDeviceResults } from "./support/lab.js";
import { Visit } from "./support/visit.js";

const build = resolve(process.env.BENCHD_BUILD_DIR);
const fakeWorkers = ["--worker-dir", join(build, "libexec/benchd/tests/fake-workers")];
const daemon = new Daemon(build, ["--node-name", "home", ...fakeWorkers]);
let browser, visit, page, sweep, steadyGpu, slowedGpu, absentGpu;

async function submit(...words) {
  return (await daemon.benchctl("submit", "fake", "--detach", ...words)).jobs[0];
}

before(async () => {
  await daemon.start();
  const [{ node: name, node_id: id }] = (await daemon.benchctl("devices")).devices;
  await daemon.import(labResults({ name, id }));
  const idOf = async (node, device) =>
    (await daemon.benchctl("results", "--node", node, "--device", device)).results[0].device.id;
  steadyGpu = await idOf(id, "gpu:0");
  slowedGpu = await idOf(id, "gpu:1");
  absentGpu = await idOf(labResults({ name, id }).at(-1).node_id, "gpu:0");
  sweep = await daemon.benchctl(
    "submit",
    "fake",
    "--size",
    "1,2,4",
    "--variant",
    "slow,fast",
    "--param",
    `label=${HOSTILE}`,
    "--tag",
    `note=${HOSTILE}`,
  );
  browser = await launchBrowser();
  visit = await Visit.open(browser, daemon);
  page = visit.page;
  await visit.go(`token=${await daemon.readToken("wall")}`);
});

afterEach(() => visit.assertClean());

after(async () => {
  await browser?.close();
  await daemon.remove();
});

test("the fleet puts the slowed GPU first, and lists every device", async () => {
  await visit.go("/fleet");
  assert.equal(await page.locator("h2").first().innerText(), "Needs attention");
  assert.match(
    await visit.card("Needs attention").locator("li").first().innerText(),
    /home · gpu:1.*1\.0 → 2\.0.*−20%/s,
  );
  assert.equal(await visit.card("home").locator("li").count(), 3);
  assert.equal(await visit.card(HOSTILE).locator("li").count(), 1);
  const lines = await visit.csvLines();
  assert.equal(lines.length, 5);
  assert.match(
    lines.find((line) => line.includes(slowedGpu)),
    /,slower,-0\.[12]/,
  );
});

test("compare ranks a chosen problem, with intervals, and its URL can be shared", async () => {
  await visit.go("/compare");
  await page.getByLabel("Workload", { exact: true }).selectOption("gemm");
  await page.getByLabel("Problem").selectOption({ label: "size=512" });
  await page.waitForURL(/problem=/);
  await visit.go(new URL(page.url()).hash.slice(1));
  const rows = await visit.card("Ranking").locator("li").allInnerTexts();
  assert.equal(rows.length, 3);
  assert.match(rows[0], /home · gpu:0.*(29\.9|30\.\d) TFLOP\/s/s);
  assert.match(rows[2], /25% of the fastest/);
  const widths = await page
    .locator(".bar")
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width));
  assert.ok(Math.abs(widths[2] / widths[0] - 0.25) < 0.01);
  assert.equal(await page.locator(".interval").count(), 3);
  assert.deepEqual(await visit.card("Ranking").locator(".badge").allInnerTexts(), [
    "ok",
    "slower",
    "ok",
  ]);
});

test("the heat map has a row a device and a column a workload", async () => {
  await visit.go("/compare");
  const map = visit.card("Devices by workloads");
  assert.deepEqual(await map.locator("thead button").allInnerTexts(), [
    "fake",
    "gemm",
    "mixbench",
    "spmv",
  ]);
  assert.deepEqual(await map.locator("tbody tr").last().locator("td").allInnerTexts(), [
    "–",
    "25%",
    "25%",
    "25%",
  ]);
  await page.getByLabel("Period").selectOption("24h");
  await page.waitForURL(/since=24h/);
  await visit.card("Ranking").getByText("1 run").first().waitFor();
});

test("a device has its roofline, its specification and a marked history", async () => {
  await visit.go(`/device/${slowedGpu}`);
  const roofline = await visit.datasets("Roofline");
  assert.deepEqual(
    roofline.map(({ label, data }) => `${label} ${data.length}`),
    ["gemm 2", "spmv 1", "ceiling probes 2"],
  );
  assert.match(await visit.card("Specification").innerText(), /1\.00 GiB.*0000:02:00\.0/s);
  assert.equal((await visit.datasets("History"))[0].data.length, NIGHTS);
  const marks = await visit.card("History").getByRole("img").getAttribute("aria-label");
  assert.match(marks, /slower −20% from .*; driver 2\.0 from /);
  assert.equal((await visit.csvLines()).length, 1 + 5 * NIGHTS);
});

test("a device that is known only from imported results has a roofline too", async () => {
  await visit.go(`/device/${absentGpu}`);
  assert.match(await page.locator(".tiles").innerText(), /(14\.9|15\.\d) TFLOP\/s.*7[45]\d GB\/s/s);
  assert.match(await visit.card("Specification").innerText(), /driver version\s+1\.0/);
});

test("a click on a point of the roofline opens its result", async () => {
  await visit.go(`/device/${steadyGpu}`);
  const canvas = visit.card("Roofline").locator("canvas");
  const position = await canvas.evaluate((drawn) =>
    Chart.getChart(drawn).getDatasetMeta(1).data[0].getCenterPoint(),
  );
  await canvas.click({ position });
  await page.getByRole("heading", { name: "spmv (fake/tuned)" }).waitFor();
  assert.match(await visit.card("Telemetry").innerText(), /1\.98 GHz.*61 °C.*412 W/s);
  assert.deepEqual(
    (await visit.datasets("Over the run"))[0].data.map(({ y }) => y),
    [411, 412],
  );
  assert.equal((await visit.csvLines()).length, 4);
});

test("a job shows its scaling, its samples and a command that repeats it", async () => {
  await visit.go(`/job/${sweep.jobs[0].id}`);
  const lines = await visit.datasets("Scaling");
  assert.deepEqual(
    lines.find(({ label }) => label === "fast").data.map(({ x, y }) => [x, y]),
    [
      [1, 1000],
      [2, 500],
      [4, 250],
    ],
  );
  await visit.card("Results").getByRole("link", { name: "fake/slow" }).last().click();
  await page.getByRole("heading", { name: "fake/slow size=4" }).waitFor();
  assert.equal((await visit.datasets("Samples"))[0].data[0].y, 0.016);
  assert.match(await visit.card("Validation").innerText(), /answer.*passed/s);
  assert.equal((await visit.csvLines()).length, 7);

  const again = await daemon.shell(await page.locator(".command code").textContent());
  const essence = ({ results }) => results.map((result) => [result.series_key, result.tags]);
  assert.deepEqual(essence(again), essence(sweep));
});

test("a wrong answer is shown with the check that it failed", async () => {
  const job = await submit("--act", "succeed,invalid");
  await visit.go(`/job/${job.id}`);
  await visit.sees("the answer is wrong");
  assert.match(await visit.card("Validation").innerText(), /answer.*failed/s);
  await visit.go("/jobs?state=failed");
  assert.equal(await page.locator("tbody tr").count(), 1);
  assert.match((await visit.csvLines())[1], new RegExp(job.id));
});

test("a job is followed live, let go while hidden, and resumed with nothing lost or repeated", async () => {
  const job = await submit("--act", "wait", "--label", "a,b,c", "--dir", daemon.directory);
  const finish = (label) => writeFileSync(join(daemon.directory, `${label}.go`), "");
  await visit.go("/fleet");
  await visit
    .card("Running and queued")
    .getByRole("link", { name: job.id.slice(0, 8) })
    .click();
  await visit.sees("Case 1 of 3 fake/fast: pretending");
  finish("a");
  await visit.sees("Case 2 of 3");

  await Promise.all([
    page.waitForEvent("requestfailed", (request) => request.url().endsWith("/events")),
    visit.setHidden(true),
  ]);
  finish("b");
  const [resumed] = await Promise.all([page.waitForRequest(/events$/), visit.setHidden(false)]);
  assert.ok(Number(await resumed.headerValue("Last-Event-ID")) > 1);
  await visit.sees("83%");
  await visit.card("Progress").getByRole("cell", { name: "b", exact: true }).waitFor();
  assert.equal(await visit.card("Progress").locator("tbody tr").count(), 2);

  finish("c");
  await visit.card("Results").waitFor();
  await visit.sees("succeeded");
  assert.equal(await visit.card("Progress").count(), 0);
});

test("hostile names stay text in every view and in CSV, and fit a phone", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  const views = [
    "/fleet",
    "/jobs",
    "/compare?workload=spmv",
    `/device/${absentGpu}`,
    `/job/${sweep.jobs[0].id}`,
  ];
  for (const view of views) {
    await visit.go(view);
    assert.ok(
      view === "/jobs" || (await page.locator("main").textContent()).includes(HOSTILE),
      view,
    );
    assert.equal(await page.locator("main img, main script").count(), 0, view);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
  }
  await visit.go("/compare");
  const cell = `"'${HOSTILE.replaceAll('"', '""')}"`;
  assert.ok(
    (await visit.csvLines()).some((line) => line.includes(`,${cell},gpu:0,${absentGpu},${cell},`)),
  );
  await page.setViewportSize({ width: 1280, height: 900 });
});

test("the keyboard reaches the views and keeps its place when one is redrawn", async () => {
  const focused = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  async function tabTo(name) {
    for (let presses = 0; (await focused()) !== name; presses += 1) {
      assert.ok(presses < 20, `Tab does not reach ${name}`);
      await page.keyboard.press("Tab");
    }
  }
  await visit.go("/fleet");
  await tabTo("Compare");
  await page.keyboard.press("Enter");
  await visit.card("Ranking").waitFor();
  await settled(page);
  await tabTo("Workload");
  await page.keyboard.press("End");
  await visit.card("Ranking").getByText(`matrix=${HOSTILE}`).waitFor();
  assert.equal(await focused(), "Workload");
});

test("the page and its charts follow the system's theme, and the button", async () => {
  const shades = () =>
    page.evaluate(() => [
      getComputedStyle(document.body).backgroundColor,
      Chart.getChart(document.querySelector("canvas")).data.datasets[0].backgroundColor,
    ]);
  await visit.go(`/device/${steadyGpu}`);
  const light = await shades();
  await page.emulateMedia({ colorScheme: "dark" });
  const button = page.getByRole("button", { name: "Light" });
  await button.waitFor();
  assert.ok((await shades()).every((shade, index) => shade !== light[index]));
  await button.click();
  assert.deepEqual(await shades(), light);
});

test("an open page asks little, nothing while hidden, and again for new results", async () => {
  const routesAsked = () =>
    [
      ...new Set(visit.apiRequests.splice(0).map((request) => new URL(request.url()).pathname)),
    ].sort();
  async function refresh() {
    await Promise.all([page.waitForResponse(/v1\/revision/), page.clock.fastForward(30_000)]);
  }
  await page.clock.install();
  await visit.go("/compare");
  routesAsked();
  await refresh();
  await refresh();
  assert.deepEqual(routesAsked(), ["/api/v1/nodes", "/api/v1/revision"]);

  await visit.setHidden(true);
  await Promise.all([page.waitForResponse(/healthz/), page.clock.fastForward(300_000)]);
  assert.deepEqual(routesAsked(), []);

  await daemon.benchctl("submit", "fake", "--device", "cpu");
  await visit.setHidden(false);
  await visit.card("Devices by workloads").getByText("Fake CPU").waitFor();
});

test("a hub shows another node's job live, and that node first once it is lost", async (t) => {
  const far = new Daemon(build, ["--node-name", "far", "--listen", "127.0.0.1:0", ...fakeWorkers]);
  t.after(() => far.remove());
  await far.start();
  const { invite } = await far.benchctl("invite");
  await daemon.benchctl("nodes", "add", invite, "--label", "rack=7");
  const job = await submit(
    "--node",
    "far",
    "--device",
    "cpu",
    "--act",
    "wait",
    "--dir",
    far.directory,
  );
  await visit.go(`/job/${job.id}`);
  await visit.sees("pretending");
  writeFileSync(join(far.directory, "case.go"), "");
  await visit.card("Validation").waitFor();
  assert.match(await page.locator(".command code").textContent(), / --node far --device cpu$/);

  await far.stop();
  while ((await daemon.benchctl("nodes")).nodes[1].state === "NODE_STATE_ONLINE") {
    await page.waitForTimeout(100);
  }
  await visit.go("/fleet");
  assert.match(
    await visit.card("Needs attention").locator("li").first().innerText(),
    /unreachable\s+far/,
  );
  assert.match(await visit.card("far").innerText(), /rack=7/);
});

test("a large fleet is shown compactly, and compared by model", async () => {
  const template = labResults({}).findLast((result) => result.workload === "gemm");
  await daemon.import(
    Array.from({ length: 20 }, (_, index) => {
      const id = String(index).padStart(32, "0");
      const device = { id, name: "gpu:0", model: "Rack GPU" };
      return {
        ...template,
        id,
        node: `rack${index}`,
        node_id: id,
        series_key: id.slice(16),
        device,
      };
    }),
  );
  await visit.go("/fleet");
  assert.equal(
    await visit
      .card("Nodes")
      .getByRole("link", { name: /Rack GPU/ })
      .count(),
    20,
  );
  assert.equal(
    await visit
      .card("Nodes")
      .getByRole("link", { name: /home gpu:1.*slower/ })
      .innerText(),
    "!",
  );
  await visit.go("/compare");
  await visit.sees("best of 20 devices");
  await page.getByLabel("Rows").selectOption("devices");
  await visit.card("Ranking").locator("li").nth(22).waitFor();
});

test("the wide interval of a few scattered runs leaves the bar in sight", async () => {
  const template = labResults({ name: "scattered", id: "e".repeat(32) }).find(
    (result) => result.workload === "gemm",
  );
  await daemon.import(
    [1e12, 2e13].map((value, index) => ({
      ...template,
      id: String(index).padStart(32, "e"),
      workload: "scattered",
      problem_key: "e".repeat(16),
      series_key: "e".repeat(16),
      metrics: { flops_per_s: value },
      headline: { ...template.headline, value },
    })),
  );
  await visit.go("/compare?workload=scattered");
  const [track, bar, interval] = await Promise.all(
    [".track", ".bar", ".interval.open"].map((part) => page.locator(part).boundingBox()),
  );
  assert.ok(bar.width > 0.6 * track.width);
  assert.ok(interval.x + interval.width <= track.x + track.width + 1);
});

test("a GPU that vanishes needs attention, even if no suite ever ran on it", async (t) => {
  const node = new Daemon(build, ["--no-auth", "--worker-dir", join(daemon.directory, "workers")]);
  t.after(() => node.remove());
  const worker = join(daemon.directory, "workers/benchd-worker-fake");
  const original = join(fakeWorkers[1], "benchd-worker-fake");
  mkdirSync(dirname(worker));
  writeFileSync(worker, `#!/bin/sh\nexec "${original}" "$@"\n`, { mode: 0o755 });
  await node.start();
  await node.benchctl("devices");
  await node.stop();
  writeFileSync(worker, `#!/bin/sh\n"${original}" "$@" 3>&1 | sed s/bbbbbbbb/dddddddd/ >&3\n`);
  await node.start();
  await node.benchctl("devices");
  const other = await Visit.open(browser, node);
  await other.go("/fleet");
  assert.match(await other.card("Needs attention").innerText(), /missing.*gpu:1.*no longer lists/s);
  other.assertClean();
});

test("the matrix units and the levels of the memory join a device's roofline", async () => {
  const [{ node: name, node_id: id }] = (await daemon.benchctl("devices")).devices;
  await daemon.import(wholeDeviceResults({ name, id }));
  await visit.go(`/device/${steadyGpu}`);
  await page.reload();
  await page.locator(".tiles").getByText("matrix fp32").waitFor();
  assert.match(
    await visit.card("Memory").innerText(),
    /L2\s+6\.00 TB\/s\s+8 MiB\s+16 MiB\s+143 ns/,
  );
  assert.equal(await visit.card("Memory").locator("canvas").count(), 2);
});
