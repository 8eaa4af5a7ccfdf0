// Lists hold all that exists, and links and commands go on meaning the same.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";

import { runsOf } from "./support/lab.js";
import { open } from "./support/session.js";

function options(page, label) {
  return page.getByLabel(label, { exact: true }).locator("option").allInnerTexts();
}

test("600 newer problems push nothing out of a menu, the heat map or the CSV", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import([
    ...runsOf(home, "ancient", [1e12], { daysAgo: 9, suite: "bygone", unofficial: true }),
    ...Array.from({ length: 600 }, (_, n) =>
      runsOf(home, "many", [1e12], { params: { n: `${n}` }, suite: "" }),
    ).flat(),
  ]);
  await visit.go("/compare");
  assert.deepEqual(await options(page, "Workload"), ["ancient", "many"]);
  assert.deepEqual(await options(page, "Suite"), ["Any", "bygone"]);
  assert.equal((await options(page, "Problem")).length, 600);
  assert.match(await visit.card("Devices by workloads").innerText(), /ancient.*600 problems/s);
  assert.equal(new Set(await visit.csvLines()).size, 1 + 601);
  await visit.card("Ranking").getByRole("link", { name: /gpu:0/ }).click();
  await visit.card("History").waitFor();
  const series = await options(page, "Series");
  assert.deepEqual([series.length, series[0]], [601, "ancient (fake/tuned)"]);
});

test("the fleet lists the jobs that start next, and says how many more wait", async (t) => {
  const { daemon, visit } = await open(t);
  await daemon.benchctl("drain", "hold");
  const submit = async (...words) =>
    (await daemon.benchctl("submit", "fake", "--detach", ...words)).jobs[0].id.slice(0, 8);
  const ids = [];
  for (let job = 0; job < 20; job += 1) {
    ids.push(await submit(...(job === 9 ? ["--priority", "5"] : [])));
  }
  const elsewhere = await submit("--device", "gpu:1");
  await visit.go("/fleet");
  const listed = await visit.card("Running and queued").locator(".id").allInnerTexts();
  assert.deepEqual(listed, [ids[9], elsewhere, ...ids.slice(0, 6)]);
  await visit.sees("13 more queued");
});

test("a new result changes neither an open comparison nor its link", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(runsOf(home, "gemm", [1e12]));
  await visit.go("/compare");
  const link = new URL(page.url()).hash.slice(1);
  await daemon.import(runsOf(home, "spmv", [1e11]));
  await visit.refresh();
  await visit.card("Devices by workloads").getByText("spmv").waitFor();
  assert.equal(await page.getByLabel("Workload", { exact: true }).inputValue(), "gemm");
  await visit.go(link);
  assert.equal(await page.getByLabel("Workload", { exact: true }).inputValue(), "gemm");
});

test("a link to what has no figure never shows something else in its place", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  const [wrong] = runsOf(home, "gemm", [0], { params: { size: "7" } });
  await daemon.import([wrong, ...runsOf(home, "gemm", [1e12], { tags: { commit: "aaa" } })]);
  await visit.go(`/result/${wrong.id}`);
  await page.getByRole("link", { name: "Compare variants" }).click();
  await visit.card("Side by side").waitFor();
  assert.equal(await page.locator("figure").count(), 0);
  assert.ok(page.url().includes(wrong.problem_key));
  await page.getByRole("link", { name: "Show another problem" }).click();
  await visit.sees("1.00 TFLOP/s");

  await visit.go("/history?by=commit&case=gone");
  assert.equal(await page.locator("figure").count(), 0);
  await visit.card("Cases").getByRole("link").click();
  await visit.sees("1.00 TFLOP/s");
});

test("a menu tells apart the revisions of one code", async (t) => {
  const { daemon, visit, page, home } = await open(t);
  await daemon.import(
    [1, 2].flatMap((revision) =>
      runsOf(home, "gemm", [1e12], {
        variant_revision: revision,
        series_key: `${revision}`.repeat(16),
      }),
    ),
  );
  await visit.go("/compare");
  await visit.card("Ranking").getByRole("link", { name: /gpu:0/ }).click();
  await visit.card("History").waitFor();
  assert.match(String(await options(page, "Series")), /revision 1, last run.*revision 2, last run/);
});

test("the command repeats a job with its input, its suite and its priority", async (t) => {
  const { daemon, visit, page } = await open(t);
  const input = daemon.write("sub/A.mtx", "the right matrix");
  const entry = `name = "big one"\nworkload = "fake"\nparams = { input = "sub/A.mtx", size = [1, 2] }`;
  const suite = daemon.write(
    "s.toml",
    `name = "night"\n[[entry]]\n${entry}\nminimum = { Fake = 1e2 }`,
  );
  const first = await daemon.benchctl(
    "submit",
    "--suite",
    suite,
    "--device",
    "gpu:1",
    "--priority",
    "-3",
  );
  rmSync(input);
  daemon.write("A.mtx", "another");
  await visit.go(`/job/${first.jobs[0].id}`);
  const again = await daemon.shell(
    `cd ${daemon.directory}; ${await page.locator(".command code").textContent()}`,
  );
  assert.deepEqual(again.jobs[0].spec, first.jobs[0].spec);
  const essence = ({ results }) =>
    results.map((result) => [result.series_key, result.suite, result.minimum, result.outputs]);
  assert.deepEqual(essence(again), essence(first));

  const refusal = (...words) =>
    daemon.text("submit", "fake", ...words).catch(({ stderr }) => stderr);
  assert.match(await refusal("--input", `sha256:${"0".repeat(64)}`), /has not been uploaded/);
  assert.match(await refusal("--input", "A.mtx@sha256:abc"), /all 64 digits/);
  assert.match(await refusal("--suite-entry", "x"), /--suite-name/);
  assert.match(await refusal("--suite-name", "x", "--suite-minimum", "fast"), /MODEL=RATE/);
  assert.match(await refusal("--suite-name", "accept-quick"), /benchctl accept/);
});
