// Charts stay legible and can be saved; and the views of variants, tags and acceptance.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { HOSTILE, runsOf } from "./support/lab.js";
import { open } from "./support/session.js";

const PHONE = { viewport: { width: 360, height: 740 } };

function drawn(card, read) {
  return card.locator("canvas").first().evaluate(read);
}

// The share of a saved picture that has about this colour.
async function pictureShare(visit, card, [red, green, blue]) {
  const { name, bytes } = await visit.download(
    card.getByRole("button", { name: "Save picture" }).first(),
  );
  assert.match(name, /^benchd-[\w-]+\.png$/);
  return visit.page.evaluate(
    async ([file, wanted]) => {
      const image = await createImageBitmap(
        new Blob([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))]),
      );
      const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
      pen.drawImage(image, 0, 0);
      const { data } = pen.getImageData(0, 0, image.width, image.height);
      let found = 0;
      for (let at = 0; at < data.length; at += 4) {
        found += wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 40);
      }
      return (4 * found) / data.length;
    },
    [bytes.toString("base64"), [red, green, blue]],
  );
}

test("eight lines leave a phone its plot, and are named only by what was swept", async (t) => {
  const { daemon, visit } = await open(t, PHONE);
  const labels = ["a", "b", "c", "d"].map((letter) => letter.repeat(20));
  const words = ["--size", "262144,1048576", "--label", labels.join(), "--variant", "slow,fast"];
  const { jobs } = await daemon.benchctl("submit", "fake", ...words);
  await visit.go(`/job/${jobs[0].id}?over=size`);
  const card = visit.card("Scaling");
  assert.ok((await drawn(card, (canvas) => Chart.getChart(canvas).chartArea.height)) > 180);
  assert.deepEqual(
    (await visit.datasets("Scaling")).map(({ label }) => label).sort(),
    ["fast", "slow"].flatMap((variant) => labels.map((label) => `${variant} label=${label}`)),
  );
  assert.deepEqual(
    await drawn(card, (canvas) => Chart.getChart(canvas).scales.x.ticks.map(({ label }) => label)),
    ["262144", "1048576"],
  );
  await card.locator(".legend button").first().click();
  assert.equal(await drawn(card, (canvas) => Chart.getChart(canvas).getVisibleDatasetCount()), 7);
});

test("an axis names input files, and a point of repeated runs leads to the median", async (t) => {
  const { daemon, visit, page } = await open(t);
  const inputs = ["A.mtx", "B.mtx"].flatMap((name) => ["--input", daemon.write(name, name)]);
  const { jobs, results } = await daemon.benchctl("submit", "fake", ...inputs, "--repeat", "3");
  await page.route(/v1\/results\?/, async (route) => {
    const json = await (await route.fetch()).json();
    for (const result of json.results) {
      result.headline.value = [9, 1, 5][result.repetition];
    }
    await route.fulfill({ json });
  });
  await visit.go(`/job/${jobs[0].id}`);
  assert.deepEqual(
    await drawn(visit.card("Scaling"), (canvas) =>
      Chart.getChart(canvas).scales.x.ticks.map(({ label }) => label),
    ),
    ["A.mtx", "B.mtx"],
  );
  const [{ y, resultId }] = (await visit.datasets("Scaling"))[0].data;
  assert.deepEqual([y, results.find(({ id }) => id === resultId).repetition], [5, 2]);
});

test("a phone's axis names every file", async (t) => {
  const { daemon, visit } = await open(t, { viewport: { width: 390, height: 800 } });
  const names = ["Emilia_923.mtx.gz", "Serena_large.mtx", "webbase-1M.mtx"];
  const inputs = names.flatMap((name) => ["--input", daemon.write(name, name)]);
  const { jobs } = await daemon.benchctl("submit", "fake", ...inputs);
  await visit.go(`/job/${jobs[0].id}`);
  assert.deepEqual(
    await drawn(visit.card("Scaling"), (canvas) =>
      Chart.getChart(canvas).scales.x.ticks.map(({ label }) => [label].flat().join("")),
    ),
    names,
  );
});

test("sizes that round alike are told apart, and keep a line each", async (t) => {
  const { daemon, visit } = await open(t);
  const words = ["--bytes", "1000000,1000100,2MiB", "--size", "1,2,3,4"];
  const { jobs } = await daemon.benchctl("submit", "memtest", ...words);
  await visit.go(`/job/${jobs[0].id}`);
  assert.deepEqual(
    (await visit.datasets("Scaling")).map(({ label }) => label),
    ["bytes=977 KiB (1000000)", "bytes=977 KiB (1000100)", "bytes=2 MiB"],
  );
});

test("a soak on the CPU is drawn within its first seconds", async (t) => {
  const { daemon, visit, page } = await open(t);
  const { jobs } = await daemon.benchctl(
    "submit",
    "fake",
    "--device",
    "cpu",
    "--act",
    "wait",
    "--detach",
  );
  let connections = 0;
  // A point for each connection, so that there is too little for the first drawing.
  await page.route(/events$/, (route) => {
    connections += 1;
    return route.fulfill({
      body: `data: {"timeline_point": {"time_s": ${connections}, "rate": 5}}\n\n`,
    });
  });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(1000);
  await page.goto(`${daemon.url}#/job/${jobs[0].id}`);
  const canvases = visit.card("Progress").locator("canvas");
  for (let halves = 0; (await canvases.count()) === 0; halves += Number(connections > 0)) {
    assert.ok(halves < 17, "nothing was drawn in 8 s");
    await page.clock.runFor(500);
    await page.waitForTimeout(100);
  }
});

test("on a phone the heat map keeps its devices in sight", async (t) => {
  const { daemon, visit, home } = await open(t, PHONE);
  await daemon.import([..."abcdefgh"].flatMap((workload) => runsOf(home, workload, [1e12])));
  await visit.go("/compare");
  const map = visit.card("Devices by workloads");
  assert.ok(
    (await map.locator(".scroll").evaluate((box) => ((box.scrollLeft = 999), box.scrollLeft))) >
      200,
  );
  assert.ok((await map.getByRole("link", { name: /gpu:0/ }).boundingBox()).x >= 0);
  assert.ok((await pictureShare(visit, map, [29, 78, 216])) > 0.1, "the picture has every column");
});

test("variants stand side by side, on one problem and over all", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.benchctl(
    "submit",
    "fake",
    "--size",
    "1,2",
    "--variant",
    "slow,fast",
    "--repeat",
    "2",
  );
  const { results } = await daemon.benchctl("submit", "fake", "--device", "cpu");
  const { device, problem_key: key } = results[0];
  await daemon.import(
    runsOf(home, "fake", [0], { device, problem_key: key, variant: HOSTILE, suite: "" }),
  );
  await visit.go("/variants");
  await visit.sees(`no valid run fake/${HOSTILE}`);
  await page
    .getByLabel("Device", { exact: true })
    .selectOption({ label: "home · gpu:0: Fake GPU" });
  await visit.card("Variants by problems").getByRole("button", { name: "size=2" }).click();
  await visit.sees("500 things/s");
  await visit.go(new URL(page.url()).hash.slice(1));
  const rows = await visit.card("Side by side").locator("li").allInnerTexts();
  assert.equal(rows.length, 2);
  assert.match(rows[0], /^fast.*4\.00× slow.*500 things\/s/s);
  assert.match(rows[1], /^slow.*125 things\/s\s+25% of the fastest/s);
  assert.deepEqual(await page.locator(".heat").allInnerTexts(), ["100%", "100%", "25%", "25%"]);
  assert.equal((await visit.csvLines()).length, 5);
  assert.ok((await pictureShare(visit, visit.card("Side by side"), [70, 122, 238])) > 0.03);
});

test("the history by a tag marks the commit that was slower, and the one that was wrong", async (t) => {
  const { daemon, visit, home } = await open(t);
  const commits = [
    ["aaa", 100],
    ["bbb", 100],
    [HOSTILE, 70],
    ["ddd", 0],
  ];
  await daemon.import(
    commits.flatMap(([commit, rate], index) =>
      runsOf(
        home,
        "gemm",
        [0.99, 1, 1.01].map((noise) => noise * rate * 1e10),
        { daysAgo: 4 - index, suite: "", tags: { commit, arch: "x" } },
      ),
    ),
  );
  await visit.go("/history");
  const rows = await visit.card("History").locator("tbody tr").allInnerTexts();
  assert.match(rows[0], /^ddd.*faulty/s);
  assert.ok(rows[1].startsWith(HOSTILE));
  assert.match(rows[1], /700 GFLOP\/s.*−30%\s+slower/s);
  const [line, wrong] = await visit.datasets("History");
  assert.deepEqual(
    line.data.map(({ y }) => y),
    [1e12, 1e12, 7e11, NaN],
  );
  assert.equal(wrong.data[0].x, 3);
  assert.equal((await visit.csvLines()).length, 5);
  assert.ok((await pictureShare(visit, visit.card("History"), [37, 99, 235])) > 0.0005);
});

test("a node's acceptance has its failures, and the report that benchctl writes", async (t) => {
  const { daemon, visit, page } = await open(t, PHONE);
  daemon.write("gpu1.result", JSON.stringify({ status: "RESULT_STATUS_INVALID", error: HOSTILE }));
  const report = daemon.write("report.html", "");
  const { nodes } = await daemon.failing("accept", "--report", report);
  await visit.go("/fleet");
  await visit.card("In doubt").getByText("Acceptance of home").waitFor();
  await visit.card("home").getByRole("link", { name: "acceptance failed" }).click();
  await visit.sees(nodes[0].summary);
  assert.ok((await visit.card("gpu:1: arithmetic").innerText()).includes(HOSTILE));
  assert.equal(await visit.card("Checks").locator("tbody tr").count(), nodes[0].checks.length);
  await visit.card("Checks").getByText("not tested").first().waitFor();
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const { bytes } = await visit.download(page.getByRole("button", { name: "Download the report" }));
  assert.equal(String(bytes), readFileSync(report, "utf8"));
  await page.getByRole("navigation").getByRole("link", { name: "Acceptance" }).click();
  await visit
    .card("Nodes")
    .getByRole("row", { name: /home failed/ })
    .waitFor();
});
