// What was seen while one case ran: its timed samples, and its sensors.

import { quantity, seconds } from "../core/format.js";
import { h } from "../ui/dom.js";
import { axis, chart, colour, seriesColour } from "./chart.js";

/** @typedef {import("./chart.js").Drawn} Drawn */

/**
 * @param {Drawn} drawn
 * @param {Timing} timing
 */
function drawMedian({ ctx, chartArea: area, scales: { y } }, timing) {
  if (timing.ci95_low_s !== undefined && timing.ci95_high_s !== undefined) {
    const top = y.getPixelForValue(timing.ci95_high_s);
    ctx.fillStyle = `${colour("accent")}28`;
    ctx.fillRect(area.left, top, area.width, y.getPixelForValue(timing.ci95_low_s) - top);
  }
  ctx.fillStyle = colour("text");
  ctx.fillRect(area.left, y.getPixelForValue(timing.median_s) - 0.5, area.width, 1);
}

/**
 * @param {number[]} times
 * @param {Timing} [timing] absent while they are still being taken
 */
export function samplesChart(times, timing) {
  const data = times.map((time, index) => ({ x: index + 1, y: time, tip: [seconds(time)] }));
  return chart(`The times of ${times.length} samples, in the order taken`, () => ({
    datasets: [
      {
        data,
        backgroundColor: colour("accent"),
        borderWidth: 0,
        pointRadius: times.length > 200 ? 2 : 3.5,
      },
    ],
    x: axis("Sample", {
      min: 0,
      max: times.length + 1,
      ticks: { precision: 0, includeBounds: false },
    }),
    y: axis("", {
      unit: "s",
      suggestedMin: 0.99 * Math.min(...times),
      suggestedMax: 1.01 * Math.max(...times),
    }),
    beneath: (drawn) => timing && drawMedian(drawn, timing),
  }));
}

/**
 * A small chart for each quantity that was recorded.
 * @param {TimelinePoint[]} points
 * @param {string} rateUnit
 */
export function timelineCharts(points, rateUnit) {
  /** @type {[keyof TimelinePoint, string, string][]} */
  const quantities = [
    ["rate", "Rate", rateUnit],
    ["temperature_c", "Temperature", "°C"],
    ["power_w", "Power", "W"],
    ["clock_hz", "Clock", "Hz"],
  ];
  return h(
    "div.columns",
    {},
    quantities.map(([field, name, unit], index) => {
      const data = points.flatMap(({ time_s: x, [field]: y }) =>
        y === undefined ? [] : { x, y, tip: [quantity(y, unit)] },
      );
      return (
        data.length > 1 &&
        chart(
          `${name} over the run`,
          () => ({
            datasets: [
              {
                data,
                showLine: true,
                borderColor: seriesColour(index),
                borderWidth: 1.5,
                pointRadius: 0,
              },
            ],
            x: axis("Seconds"),
            y: axis(unit ? `${name} (${unit})` : name, { unit, beginAtZero: true }),
          }),
          "short",
        )
      );
    }),
  );
}
