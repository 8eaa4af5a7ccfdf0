// The dashboard must not say "fine" of what is in doubt, nor speak in codes.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Daemon } from "./support/daemon.js";
import { HOSTILE, labResults, runsOf } from "./support/lab.js";
import { build, open } from "./support/session.js";

const STEADY = [100, 101, 99, 100, 101, 99, 100].map((rate) => rate * 1e10);

function health(page) {
  return page.locator(".tile").first();
}

// Enough runs of a suite on each of the node's devices to judge it.
function runSuite(daemon, ...words) {
  const entry = `[[entry]]\nworkload = "fake"`;
  const suite = daemon.write("night.toml", `name = "night"\n${entry}`);
  return daemon.benchctl("submit", "--suite", suite, ...words);
}

test("the fleet is well only until a run is slow, and shows an accepted level at once", async (t) => {
  const { daemon, visit, page } = await open(t);
  await runSuite(daemon, "--repeat", "8", "--device", "gpu");
  await visit.go("/fleet");
  assert.match(await health(page).innerText(), /No findings\s+2 of 3 devices judged/);
  await runSuite(daemon, "--repeat", "8", "--device", "cpu");
  await visit.refresh();
  await health(page).getByText("All well").waitFor();
  assert.match(await visit.card("home").locator("li").first().innerText(), /ok\s+just now/);

  daemon.write("cpu.slowdown", "2");
  await runSuite(daemon, "--device", "cpu");
  await visit.refresh();
  await health(page).getByText("Not confirmed").waitFor();
  assert.match(await visit.card("In doubt").innerText(), /home · cpu.*not yet confirmed.*−50%/s);
  await visit.go("/compare");
  assert.deepEqual(
    await visit
      .card("Ranking")
      .locator("li .badge")
      .allInnerTexts()
      .then((all) => all.sort()),
    ["ok", "ok", "unconfirmed"],
  );

  await runSuite(daemon, "--repeat", "5", "--device", "cpu");
  await visit.go("/fleet");
  await health(page).getByText("1 finding").waitFor();
  await daemon.benchctl("baseline", "accept", "--device", "cpu");
  await visit.refresh();
  await health(page).getByText("All well").waitFor();
});

test("while its CPU is measured, new results wait and an accepted level does not", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(labResults(home));
  await daemon.benchctl("submit", "fake", "--device", "cpu", "--act", "hang", "--detach");
  await visit.go("/fleet");
  await visit.card("home").getByText("busy").waitFor();
  await health(page).getByText("1 finding").waitFor();
  await daemon.import(runsOf(home, "other", [1e12], { suite: "" }));
  visit.apiRequests.length = 0;
  await Promise.all([page.waitForResponse(/v1\/jobs/), visit.refresh()]);
  assert.ok(!visit.apiRequests.some((request) => request.url().includes("/check")));
  await daemon.benchctl("baseline", "accept", "--device", "gpu:1");
  await visit.refresh();
  await health(page).getByText("No findings").waitFor();
});

test("a faulty device is not hidden by its model, nor passed off as slower", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  const wrong = runsOf(home, "gemm", [0, 0, 0], { params: { size: "512" } });
  await daemon.import([...labResults(home), ...wrong]);
  await visit.go("/compare?workload=spmv");
  const ranking = () => visit.card("Ranking").innerText();
  assert.match(await ranking(), /faulty\s+1\.27 TFLOP\/s\s+127% of the first.*come last/s);
  assert.doesNotMatch(await ranking(), /fastest/);
  await visit.go("/compare?workload=spmv&rows=models");
  assert.match(await ranking(), /best of 2 devices.*1 other in need of attention/);
  await visit.go("/fleet");
  await visit.card("home").getByRole("link", { name: /gpu:0/ }).click();
  await page.getByRole("link", { name: "Its variants" }).click();
  assert.match(await visit.card("Side by side").innerText(), /faulty.*a wrong result/);
});

test("compare has a GPU's verdict, though only some of its results tell its address", async (t) => {
  const { daemon, visit, home } = await open(t);
  await runSuite(daemon, "--device", "gpu:0", "--repeat", "3");
  await daemon.import(runsOf(home, "gemm", STEADY));
  for (const workload of ["fake", "gemm"]) {
    await visit.go(`/compare?workload=${workload}`);
    assert.deepEqual(await visit.card("Ranking").locator(".badge").allInnerTexts(), ["ok"]);
  }
});

test("a verdict 200 days old is out of date", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(runsOf(home, "gemm", STEADY, { daysAgo: 200 }));
  for (const view of ["/compare", "/fleet"]) {
    await visit.go(view);
    assert.match(await page.locator("main").innerText(), /out of date/, view);
    assert.match(await page.locator("main").innerText(), /200 d ago/, view);
    assert.equal(await page.getByText("ok", { exact: true }).count(), 0, view);
  }
  assert.match(await health(page).innerText(), /Out of date/);
});

test("a page that is left open sees its verdicts grow old", async (t) => {
  const { daemon, visit, page } = await open(t);
  await runSuite(daemon, "--repeat", "3");
  await page.clock.install();
  await visit.go("/fleet");
  await health(page).getByText("All well").waitFor();
  await page.clock.fastForward(8 * 86_400_000);
  await health(page).getByText("Out of date").waitFor();
});

test("the devices of a lost node are neither ok nor idle", async (t) => {
  const { daemon, visit, page } = await open(t);
  const far = Daemon.withFakeHardware(build, "far", ["--listen", "127.0.0.1:0"]);
  t.after(() => far.remove());
  await far.start();
  await daemon.benchctl("nodes", "add", (await far.benchctl("invite")).invite);
  for (const view of ["/fleet", "/compare", "/variants", "/history", "/jobs", "/acceptance"]) {
    await visit.go(view);
    assert.match(await page.locator(".empty code").innerText(), / --node all$/, view);
  }
  await runSuite(daemon, "--repeat", "8", "--node", "far", "--device", "gpu:0");
  await far.stop();
  while ((await daemon.benchctl("nodes")).nodes[1].state === "NODE_STATE_ONLINE") {
    await page.waitForTimeout(100);
  }
  await visit.go("/compare");
  assert.equal(await visit.card("Ranking").locator(".badge").innerText(), "unknown");
  await visit.go("/fleet");
  assert.deepEqual(await visit.card("far").locator("li .badge").allInnerTexts(), ["unknown"]);
  await visit.card("far").getByRole("link", { name: /gpu:0/ }).click();
  await visit.sees("Its node is out of reach");
  assert.match(await page.locator(".subtitle").innerText(), /unreachable$/);
});

test("a result leads with whether to trust it, in the words of benchctl", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  const wide = { median_s: 1, ci95_low_s: 0.08, ci95_high_s: 30, sample_count: 6 };
  const cases = [
    [{}, "good", /^Trust this figure: its output passed 1 check/],
    [{ minimum: 5e14 }, "bad", /^Do not rely.*99\.8% under its suite's minimum of 500 TFLOP\/s/],
    [{ flags: ["not_converged"] }, "warn", /with care: the solver did not converge/],
    [{ timing: wide }, "bad", /^Do not rely.*uncertain by ±1496%/],
    [{ flags: ["few_samples"] }, "warn", /fewer than ten samples/],
  ];
  for (const [changes, tone, sentence] of cases) {
    const [result] = runsOf(home, "gemm", [1e12], changes);
    await daemon.import([result]);
    await visit.go(`/result/${result.id}`);
    const lead = await page.locator(`.heading + .alert.${tone} strong`).innerText();
    assert.match(lead, sentence);
    assert.ok((await daemon.text("show", result.id)).replace(/\s+/g, " ").includes(lead));
    assert.equal(
      await page.locator(".badge", { hasText: "valid" }).count(),
      Number(tone === "good"),
    );
    assert.equal(await page.getByRole("link", { name: "Its job" }).count(), 0);
  }
  await visit.go("/compare");
  assert.equal(await page.getByTitle("fewer than ten samples").innerText(), "few samples");
});

test("a result has every metric, settings with units, and its tags apart", async (t) => {
  const { daemon, visit, page } = await open(t);
  const extras = { details: { buffer_bytes: "268435456" }, metrics: { bytes_per_s: 2e12 } };
  daemon.write("gpu0.result", JSON.stringify(extras));
  const input = daemon.write("A.mtx", "a matrix");
  const words = ["--bytes", "1MiB,64MiB", "--duration", "0.3", "--input", input];
  const { jobs } = await daemon.benchctl("submit", "memtest", ...words, "--tag", `note=${HOSTILE}`);
  await visit.go(`/job/${jobs[0].id}`);
  await visit
    .card("Results")
    .getByRole("row", { name: /64 MiB/ })
    .getByRole("link", { name: "Open" })
    .click();
  await page.getByRole("link", { name: "Its job" }).waitFor();
  const text = (title) => visit.card(title).innerText();
  assert.match(await text("Settings"), /64\.0 MiB.*300 ms.*A\.mtx/s);
  assert.doesNotMatch(await text("Settings"), /note|[0-9a-f]{8}/);
  assert.match(await text("What the variant chose"), /buffer\s+256 MiB/);
  assert.match(await text("Metrics and outputs"), /1\.00 k things\/s.*bandwidth\s+2\.00 TB\/s/s);
  assert.ok((await text("Tags")).includes(HOSTILE));
});

test("wrong runs show in a history and in a ranking", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(runsOf(home, "gemm", [...STEADY, 0, 0, 0], { suite: "" }));
  await visit.go("/compare");
  await visit.sees("3 wrong runs since");
  await visit.card("Ranking").getByRole("link", { name: /gpu:0/ }).click();
  await visit.sees("Of 10 runs, 3 gave a wrong output");
  const [, wrong] = await visit.datasets("History");
  assert.deepEqual([wrong.label, ...wrong.data.map(({ x }) => x)], ["invalid", 7, 8, 9]);
  // The ten were a second apart.
  const spread = await visit
    .card("History")
    .locator("canvas")
    .evaluate((canvas) => {
      const { x } = Chart.getChart(canvas).scales;
      return x.getPixelForValue(9) - x.getPixelForValue(0);
    });
  assert.ok(spread > 0.7 * page.viewportSize().width);
});

test("a frozen daemon is noticed, and old bars never stand under a new name", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(["gemm", "spmv"].flatMap((workload) => runsOf(home, workload, STEADY)));
  await page.clock.install();
  await visit.go("/compare?workload=gemm");
  process.kill(daemon.pid, "SIGSTOP");
  try {
    await Promise.all([
      page.waitForRequest(/revision/),
      page.getByLabel("Workload", { exact: true }).selectOption("spmv"),
    ]);
    await page.waitForFunction(
      () => getComputedStyle(document.querySelector("figure")).opacity === "0",
    );
    await page.clock.runFor(9000);
    await visit.sees("benchd has not answered since");
    await page.clock.runFor(40_000);
    await page.getByRole("alert").getByText("benchd does not answer").waitFor();
    assert.equal(await visit.card("Ranking").count(), 0);
  } finally {
    process.kill(daemon.pid, "SIGCONT");
  }
  await visit.refresh();
  await visit.card("Ranking").waitFor();
  assert.match(page.url(), /workload=spmv/);
  assert.equal(await page.getByRole("status").textContent(), "");
});
