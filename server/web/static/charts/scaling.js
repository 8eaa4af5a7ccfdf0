// A job's headline rate against a parameter that it swept.

import { naturally, quantity, varyingNames } from "../core/format.js";
import { groupBy, median, uniqueBy } from "../core/lists.js";
import { codeName, distinguisher } from "../core/words.js";
import { axis, chart, rowAxis, seriesColour, ticksAt } from "./chart.js";

export const MOST_LINES = 16;

/**
 * @param {Result[]} results
 * @param {string} name
 */
function valuesOf(results, name) {
  return [...new Set(results.map((result) => result.params[name] ?? ""))];
}

/** @param {Result} result */
function rateOf(result) {
  return result.headline?.value ?? 0;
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
 * The results of each line. A parameter that merely follows from the swept one starts no line,
 * and a label names only what it takes to tell the lines apart.
 * @param {Result[]} results
 * @param {string} swept
 */
export function linesOf(results, swept) {
  const steps = [...groupBy(results, (result) => result.params[swept]).values()];
  const others = [
    ...new Set(steps.flatMap((step) => varyingNames(step.map((result) => result.params)))),
  ].sort();
  const rivals = uniqueBy(results, (result) => `${result.platform} ${codeName(result)}`);
  const tell = distinguisher(results);
  /** @param {string[]} names */
  const linesBy = (names) =>
    groupBy(results, (result) => `${codeName(result, rivals)} ${tell(result, names)}`.trim());
  const telling = others.reduce(
    (kept, name) => (linesBy([...kept, name]).size > linesBy(kept).size ? [...kept, name] : kept),
    /** @type {string[]} */ ([]),
  );
  return [...linesBy(telling)];
}

/**
 * Numbers lie on a linear or a logarithmic axis, and anything else in even steps.
 * @param {string} name
 * @param {string[]} values
 * @param {(value: string) => string} textOf
 * @returns {{x: object, place: (value: string) => number}}
 */
function sweptAxis(name, values, textOf) {
  const isNumeric = areNumbers(values);
  const sorted = values.toSorted((a, b) =>
    isNumeric ? Number(a) - Number(b) : naturally(textOf(a), textOf(b)),
  );
  const numbers = sorted.map(Number);
  const [min, max] = [numbers[0], numbers[numbers.length - 1]];
  const isWide = max > 10 * (min || numbers[1]);
  if (isNumeric && (min > 0 || !isWide)) {
    const callback = (/** @type {number} */ value) => textOf(sorted[numbers.indexOf(value)]);
    const type = isWide ? "logarithmic" : "linear";
    return {
      x: axis(name, {
        type,
        min,
        max,
        ...ticksAt(numbers),
        ticks: { callback, autoSkipPadding: 16 },
      }),
      place: Number,
    };
  }
  return {
    x: rowAxis(name, sorted.map(textOf), !isNumeric),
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
  const tell = distinguisher(results);
  /** @param {string} value */
  const textOf = (value) =>
    tell({ ...results[0], params: { [swept]: value } }, [swept]).slice(`${swept}=`.length);
  return chart(`${unit} against ${swept}`, () => {
    const { x, place } = sweptAxis(swept, values, textOf);
    const datasets = linesOf(results, swept)
      .slice(0, MOST_LINES)
      .map(([label, line], index) => ({
        label,
        data: Array.from(
          groupBy(line, (result) => result.params[swept] ?? ""),
          ([value, runs]) => {
            const y = median(runs.map(rateOf));
            const middle = runs.toSorted((a, b) => rateOf(a) - rateOf(b))[runs.length >> 1];
            return {
              x: place(value),
              y,
              resultId: middle.id,
              tip: [quantity(y, unit), `${swept}=${textOf(value)} ${label}`],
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
