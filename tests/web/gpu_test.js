// What only a real GPU has: theoretical peaks, matrix units, sensors, a soak, caches and counters.

import assert from "node:assert/strict";
import { test } from "node:test";

import { quantity } from "../../server/web/static/core/format.js";
import { GPU, GPU_RESULTS, daemonWithGpu, importGpuResults } from "./support/real_gpu.js";
import { build, open } from "./support/session.js";

const SOAK = GPU_RESULTS.find(({ workload }) => workload === "burn");

async function openWithGpu(t, options) {
  const opened = await open(t, { daemon: daemonWithGpu(build), ...options });
  await importGpuResults(opened.daemon);
  return opened;
}

test("a GPU has the ceilings of benchctl beside their peaks, its caches and its counters", async (t) => {
  const { daemon, visit, page } = await openWithGpu(t);
  await visit.go(`/device/${GPU.uuid}`);
  const tiles = await page.locator(".tiles").innerText();
  const [{ ceilings }] = (await daemon.benchctl("roofline", "--device", "gpu")).rooflines;
  const fp32 = quantity(
    ceilings.find(({ precision }) => precision === "fp32").flops_per_s,
    "FLOP/s",
  );
  assert.match(tiles, new RegExp(`\nfp32\\s+${fp32}\\s+9\\d% of 66\\.9 TFLOP/s in theory`));
  assert.match(tiles, /matrix bf16\s+931 TFLOP\/s\s+87% of 1\.07 PFLOP\/s in theory/);
  assert.match(tiles, /Memory\s+4\.\d\d TB\/s\s+9\d% of 4\.81 TB\/s in theory/);
  assert.match(
    await visit.card("Memory").innerText(),
    /L1\s+3\d\.\d TB\/s.*L2.*60 MiB\s+1\d\d ns/s,
  );
  assert.match(
    await visit.card("Specification").innerText(),
    /132 compute units, 1980 MHz.*ECC on/s,
  );
  assert.match(
    await visit.card("Counters").innerText(),
    /remapped rows\s+0.*PCIe replays\s+1.*39 °C/s,
  );
  assert.match(await page.getByLabel("Series").innerText(), /cache bytes=256 KiB kind=latency/);
});

for (const width of [360, 1280]) {
  test(`at ${width} px each ceiling's label is tied to its own line`, async (t) => {
    const { daemon, visit } = await openWithGpu(t, { viewport: { width, height: 800 } });
    await visit.go(`/device/${GPU.uuid}`);
    // Each label in the margin, with the rate at which the line that leads to it begins.
    const labels = await visit
      .card("Roofline")
      .locator("canvas")
      .evaluate((canvas) => {
        const drawn = Chart.getChart(canvas);
        const found = [];
        let start;
        drawn.ctx.moveTo = (_x, y) => (start = y);
        drawn.ctx.fillText = (text, x, y) =>
          x > drawn.chartArea.right &&
          found.push({ text, y, rate: drawn.scales.y.getValueForPixel(start) });
        drawn.draw();
        return found;
      });
    const [{ ceilings }] = (await daemon.benchctl("roofline", "--device", "gpu")).rooflines;
    for (const { unit, precision, flops_per_s: rate } of ceilings) {
      const label = labels.find(
        ({ text }) =>
          text.includes(precision) && text.startsWith("matrix") === unit.endsWith("MATRIX"),
      );
      assert.ok(Math.abs(label.rate / rate - 1) < 0.03, label.text);
    }
    assert.ok(labels.every(({ y }, index) => index === 0 || y - labels[index - 1].y > 12));
  });
}

test("a soak has its four charts, its sensors and its launches", async (t) => {
  const { visit } = await openWithGpu(t);
  await visit.go(`/result/${SOAK.id}`);
  assert.equal(await visit.card("Over the run").locator("canvas").count(), 4);
  assert.deepEqual(
    (await visit.datasets("Over the run"))[0].data.map(({ y }) => y),
    SOAK.timeline.points.flatMap(({ rate }) => rate ?? []),
  );
  assert.match(
    await visit.card("Telemetry").innerText(),
    /1\.90 GHz.*61 °C, 616 W of 700 W.*2\.47 kJ.*power cap.*3841 checked, 0 wrong/s,
  );
  assert.match(
    await visit.card("Metrics and outputs").innerText(),
    /751 TFLOP\/s.*steady clock\s+1\.87 GHz/s,
  );
  assert.match(await visit.card("Circumstances").innerText(), /power limit\s+700 W/);
});

test("gemm's variants are ranked on the GPU, against the baseline", async (t) => {
  const { visit } = await openWithGpu(t);
  await visit.go("/variants?workload=gemm");
  const rows = await visit.card("Side by side").locator("li").allInnerTexts();
  assert.deepEqual(
    rows.map((row) => row.split("\n")[0]),
    ["cublas", "tuned", "naive"],
  );
  assert.match(rows[0], /10\.\d× naive.*(49\.9|50\.0) TFLOP\/s/s);
});

test("a GPU that is only imported has the counters of its results", async (t) => {
  const { daemon, visit } = await open(t);
  await daemon.import(GPU_RESULTS);
  await visit.go(`/device/${GPU.uuid}`);
  assert.match(await visit.card("Counters").innerText(), /PCIe replays\s+1/);
});
