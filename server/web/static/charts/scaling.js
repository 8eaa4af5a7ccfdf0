// A job's headline rate against a parameter that it swept.

import { naturally, quantity, settings, shortValue, tick, varyingNames } from "../core/format.js";
import { groupBy, median } from "../core/lists.js";
import { axis, chart, seriesColour, ticksAt } from "./chart.js";

export const MOST_LINES = 16;

/**
 * @param {Result[]} results
 * @param {string} name
 */
function valuesOf(results, name) {
  return [...new Set(results.map((result) => result.params[name] ?? ""))];
}

/** @param {string[]} values */
function areNumbers(values) {
  return values.every((value) => value !== "" && Number.isFinite(Number(value)));
}

/**
 * The parameters that vary, the most telling first: numbers, then those with many values.
 * @param {Result[]} results
 */
export function sweptParameters(results) {
  /** @param {string} name */
  const merit = (name) => {
    const values = valuesOf(results, name);
    return values.length + (areNumbers(values) ? results.length : 0);
  };
  return varyingNames(results.map((result) => result.params)).sort((a, b) => merit(b) - merit(a));
}

/**
 * The results of each line. A parameter that merely follows from the swept one starts no line.
 * @param {Result[]} results
 * @param {string} swept
 */
export function linesOf(results, swept) {
  const steps = [...groupBy(results, (result) => result.params[swept]).values()];
  const others = [
    ...new Set(steps.flatMap((step) => varyingNames(step.map((result) => result.params)))),
  ].sort();
  /** @param {Result} result */
  const code = (result) =>
    [result.backend, result.platform, result.variant].filter(Boolean).join("/");
  const hasRivals = new Set(results.map(code)).size > 1;
  return [
    ...groupBy(results, (result) =>
      `${hasRivals ? code(result) : ""} ${settings(result.params, others)}`.trim(),
    ),
  ];
}

/**
 * Numbers lie on a linear or a logarithmic axis, and anything else in even steps.
 * @param {string} name
 * @param {string[]} values
 * @returns {{x: object, place: (value: string) => number}}
 */
function sweptAxis(name, values) {
  const isNumeric = areNumbers(values);
  const sorted = values.toSorted(isNumeric ? (a, b) => Number(a) - Number(b) : naturally);
  const numbers = sorted.map(Number);
  const [min, max] = [numbers[0], numbers[numbers.length - 1]];
  const isWide = max > 10 * (min || numbers[1]);
  if (isNumeric && (min > 0 || !isWide)) {
    const callback = (/** @type {number} */ value) => (value < 1e6 ? String(value) : tick(value));
    const type = isWide ? "logarithmic" : "linear";
    return {
      x: axis(name, { type, min, max, ...ticksAt(numbers), ticks: { callback } }),
      place: Number,
    };
  }
  const callback = (/** @type {number} */ index) => shortValue(sorted[index] ?? "");
  const places = sorted.map((_, index) => index);
  return {
    x: axis(name, {
      min: -0.3,
      max: sorted.length - 0.7,
      ...ticksAt(places),
      ticks: { callback, maxTicksLimit: 20 },
    }),
    place: (value) => sorted.indexOf(value),
  };
}

/**
 * @param {Result[]} results with a headline
 * @param {string} swept
 */
export function scalingChart(results, swept) {
  const unit = results[0].headline?.unit ?? "";
  const values = valuesOf(results, swept);
  return chart(`${unit} against ${swept}`, () => {
    const { x, place } = sweptAxis(swept, values);
    const datasets = linesOf(results, swept)
      .slice(0, MOST_LINES)
      .map(([label, line], index) => ({
        label,
        data: Array.from(
          groupBy(line, (result) => result.params[swept] ?? ""),
          ([value, runs]) => {
            const y = median(runs.map((run) => run.headline?.value ?? 0));
            return {
              x: place(value),
              y,
              resultId: runs[0].id,
              tip: [quantity(y, unit), `${swept}=${shortValue(value)} ${label}`],
            };
          },
        ).sort((a, b) => a.x - b.x),
        showLine: areNumbers(values),
        clip: /** @type {const} */ (false),
        borderColor: seriesColour(index),
        backgroundColor: seriesColour(index),
        borderWidth: 2,
        pointStyle: /** @type {"circle" | "triangle"} */ (
          index < MOST_LINES / 2 ? "circle" : "triangle"
        ),
        pointRadius: values.length > 12 ? 2.5 : 4.5,
      }));
    return { datasets, x, y: axis(unit, { unit, beginAtZero: true }) };
  });
}
