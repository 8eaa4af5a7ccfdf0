// The levels of a device's memory, and the curves in which they were found.

import { axis, chart, logAxis, seriesColour, ticksAt } from "../charts/chart.js";
import { bytes, ifKnown, levelName, quantity, seconds } from "../core/format.js";
import { h } from "../ui/dom.js";
import { card, emptyState, note } from "../ui/parts.js";
import { table } from "../ui/table.js";

/**
 * @param {MemoryPoint[]} curve
 * @param {"bytes_per_s" | "latency_s"} metric
 * @param {string} title
 * @param {string} unit
 */
function curveChart(curve, metric, title, unit) {
  const data = curve
    .filter((point) => point[metric] !== undefined && levelName(point.level) !== "shared")
    .map((point) => {
      const [x, y] = [Number(point.working_set_bytes), point[metric] ?? 0];
      return { x, y, tip: [`${quantity(y, unit)} at ${bytes(x)}`], resultId: point.result_id };
    });
  if (data.length < 2) {
    return undefined;
  }
  const [min, max] = [data[0].x, data[data.length - 1].x];
  const sizes = Array.from({ length: 14 }, (_, power) => 512 * 8 ** power);
  const values = data.map(({ y }) => y);
  return chart(`${title} against the size of the buffer`, () => ({
    datasets: [
      { data, showLine: true, borderColor: seriesColour(0), backgroundColor: seriesColour(0) },
    ],
    x: axis("Buffer", {
      type: "logarithmic",
      min,
      max,
      ...ticksAt(sizes.filter((size) => size >= min && size <= max)),
      ticks: { callback: bytes },
    }),
    y: logAxis(
      unit === "s" ? title : `${title} (${unit})`,
      10 ** Math.floor(Math.log10(Math.min(...values))),
      10 ** Math.ceil(Math.log10(Math.max(...values))),
      unit,
    ),
  }));
}

/**
 * @param {Roofline | undefined} roofline
 * @param {string} command
 */
export function memoryCard(roofline, command) {
  if (!roofline?.memory_curve.length) {
    return card(
      "Memory",
      undefined,
      emptyState(
        "Its caches have not been measured",
        "This finds their sizes, bandwidths and latencies:",
        command,
      ),
    );
  }
  /** @type {(title: string, cell: (level: MemoryLevel) => Child) => import("../ui/table.js").Column<MemoryLevel>} */
  const figure = (title, cell) => ({ title, cell, kind: "number" });
  return card(
    "Memory",
    note("Sizes as the curves show them, beside what the device claims"),
    table(roofline.bandwidths, [
      { title: "Level", cell: ({ level }) => levelName(level) },
      figure("Bandwidth", ({ bytes_per_s: rate }) => rate > 0 && quantity(rate, "B/s")),
      figure("Size", (level) => ifKnown(level.size_bytes, bytes)),
      figure("Claimed", (level) => ifKnown(level.claimed_bytes, bytes)),
      figure("Latency", (level) => ifKnown(level.latency_s, seconds)),
      figure("One core's", (level) => ifKnown(level.core_size_bytes, bytes)),
      figure("Claimed", (level) => ifKnown(level.claimed_core_bytes, bytes)),
    ]),
    h(
      "div.columns",
      {},
      curveChart(roofline.memory_curve, "bytes_per_s", "Bandwidth", "B/s"),
      curveChart(roofline.memory_curve, "latency_s", "Latency", "s"),
    ),
  );
}
