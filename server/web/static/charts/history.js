// Figures in the order of their measuring, with the wrong ones and the changes marked. They are
// evenly spaced, since on an axis of time ten quick runs would be one blot.

import { quantity, signedPercent, word } from "../core/format.js";
import { toneOf } from "../ui/parts.js";
import { axis, chart, colour, fontSize, rowAxis, writeLabel } from "./chart.js";

/** @typedef {import("./chart.js").Drawn} Drawn */
/** @typedef {{at: number, text: string, colour: string, shadesRest?: boolean}} Mark */
/**
 * @typedef {object} Step
 * @property {string} label
 * @property {number} [value]
 * @property {number} [low] with high, its interval
 * @property {number} [high]
 * @property {string} [mishap] such as "invalid"
 * @property {string} resultId
 * @property {string[]} tip
 */

const DAY_MS = 86_400_000;

/** @param {string} mishap a run may have failed only because somebody cancelled it */
function toneOfMishap(mishap) {
  return mishap === "failed" ? "warn" : "bad";
}

/**
 * @param {Drawn} drawn
 * @param {Mark[]} marks
 */
function drawMarks(drawn, marks) {
  const { ctx, chartArea: area, scales } = drawn;
  for (const [index, mark] of marks.entries()) {
    const x = Math.max(scales.x.getPixelForValue(mark.at - 0.5), area.left);
    if (mark.shadesRest) {
      ctx.fillStyle = `${colour(mark.colour)}18`;
      ctx.fillRect(x, area.top, area.right - x, area.height);
    }
    Object.assign(ctx, { strokeStyle: colour(mark.colour), lineWidth: 1 });
    ctx.setLineDash(mark.shadesRest ? [] : [4, 4]);
    ctx.beginPath();
    ctx.moveTo(x, area.top);
    ctx.lineTo(x, area.bottom);
    ctx.stroke();
    const fitsRight = x + ctx.measureText(mark.text).width + 8 < area.right;
    ctx.textAlign = fitsRight ? "left" : "right";
    const y = area.top + (1 + (index % 3)) * 1.3 * fontSize();
    writeLabel(drawn, mark.text, x + (fitsRight ? 6 : -6), y, colour(mark.colour));
  }
}

/**
 * @param {Drawn} drawn
 * @param {Step[]} steps
 */
function drawSteps({ ctx, chartArea: area, scales: { x, y } }, steps) {
  const width = Math.min(Math.max(x.getPixelForValue(1) - x.getPixelForValue(0), 2), 40);
  for (const [index, { mishap, low, high }] of steps.entries()) {
    const middle = x.getPixelForValue(index);
    if (mishap) {
      ctx.fillStyle = `${colour(toneOfMishap(mishap))}28`;
      ctx.fillRect(middle - width / 2, area.top, width, area.height);
    }
    if (low !== undefined && high !== undefined) {
      const top = Math.max(y.getPixelForValue(high), area.top);
      ctx.fillStyle = `${colour("accent")}70`;
      ctx.fillRect(middle - 1, top, 2, Math.min(y.getPixelForValue(low), area.bottom) - top);
    }
  }
}

/**
 * @param {string} description
 * @param {{across: string, unit: string}} axes
 * @param {Step[]} steps
 * @param {Mark[]} marks
 */
function stepChart(description, { across, unit }, steps, marks) {
  const values = steps.flatMap(({ value }) => value ?? []);
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 1];
  // At least a tenth of the value is shown, so that noise does not look like a change.
  const room = Math.max(0.3 * (most - least), 0.05 * most);
  const floor = Math.max(0, least - room);
  /** @type {(step: Step, x: number, y: number) => import("./chart.js").Point} */
  const point = ({ resultId, tip }, x, y) => ({ x, y, resultId, tip });
  const mishaps = Array.from(new Set(steps.flatMap(({ mishap }) => mishap ?? [])), (label) => ({
    label,
    tone: toneOfMishap(label),
    data: steps.flatMap((step, x) => (step.mishap === label ? point(step, x, floor) : [])),
  }));
  return chart(description, () => ({
    datasets: [
      {
        data: steps.map((step, x) => point(step, x, step.value ?? NaN)),
        showLine: true,
        borderColor: colour("accent"),
        backgroundColor: colour("accent"),
        borderWidth: 1.5,
        pointRadius: steps.length > 200 ? 1 : 3,
      },
      ...mishaps.map(({ label, tone, data }) => ({
        label,
        data,
        clip: /** @type {const} */ (false),
        pointStyle: /** @type {const} */ ("crossRot"),
        pointRadius: 6,
        borderWidth: 2,
        borderColor: colour(tone),
        backgroundColor: colour(tone),
      })),
    ],
    x: rowAxis(
      across,
      steps.map(({ label }) => label),
    ),
    y: axis(unit, {
      unit,
      min: floor,
      suggestedMax: most + room,
      ticks: { includeBounds: false, display: values.length > 0 },
    }),
    beneath: (drawn) => {
      drawSteps(drawn, steps);
      drawMarks(drawn, marks);
    },
  }));
}

/**
 * @param {{verdict: string, change?: number}} finding
 * @param {number} at
 * @returns {Mark}
 */
function findingMark({ verdict, change }, at) {
  const tone = toneOf(verdict);
  const text = word(verdict) + (change === undefined ? "" : ` ${signedPercent(change)}`);
  return { at, text, colour: tone === "quiet" ? "warn" : tone };
}

/**
 * @param {SeriesRow[]} rows
 * @param {Finding | undefined} finding
 * @returns {Mark[]}
 */
function marksOf(rows, finding) {
  const known = rows.filter((row) => row.driver_version);
  const drivers = known
    .filter((row, index) => index > 0 && row.driver_version !== known[index - 1].driver_version)
    .map((row) => ({
      at: rows.indexOf(row),
      text: `driver ${row.driver_version}`,
      colour: "muted",
    }));
  const began = rows.findIndex(
    (row) => Date.parse(row.time) >= Date.parse(finding?.began_at ?? ""),
  );
  return finding && began >= 0
    ? [{ ...findingMark(finding, began), shadesRest: true }, ...drivers]
    : drivers;
}

/**
 * One series, run by run.
 * @param {string} name
 * @param {SeriesRow[]} rows the oldest first
 * @param {Finding | undefined} finding
 */
export function historyChart(name, rows, finding) {
  const times = rows.map((row) => Date.parse(row.time));
  const spanMs = Math.max(...times) - Math.min(...times);
  const brief = new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    ...(spanMs < 7 * DAY_MS && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    ...(spanMs < DAY_MS / 100 && { second: "2-digit" }),
    ...(spanMs > 200 * DAY_MS && { year: "numeric" }),
  });
  const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const steps = rows.map(
    ({ value, unit, status, error, driver_version: driver, ...row }, index) => ({
      label: brief.format(times[index]),
      value,
      mishap: value === undefined ? word(status) : undefined,
      resultId: row.result_id,
      tip: [
        value === undefined ? `${word(status)}: ${error.slice(0, 80)}` : quantity(value, unit),
        full.format(times[index]),
        driver && `driver ${driver}`,
      ].filter(Boolean),
    }),
  );
  const marks = marksOf(rows, finding);
  const description = [
    `History of ${name}`,
    ...marks.map((mark) => `${mark.text} from ${full.format(times[mark.at])}`),
  ];
  const unit = rows.find((row) => row.unit)?.unit ?? "";
  return stepChart(description.join("; "), { across: "Run by run", unit }, steps, marks);
}

/**
 * One case, by the values of a tag.
 * @param {string} name
 * @param {TagHistory} history
 * @param {string} tag
 */
export function tagHistoryChart(name, { problem: { unit }, points }, tag) {
  const steps = points.map(({ label, value, invalid_count: unsound, ...point }) => ({
    label,
    value,
    low: point.ci95_low,
    high: point.ci95_high,
    mishap: unsound > 0 ? "invalid or failed" : undefined,
    resultId: point.result_id,
    tip: [value === undefined ? "no valid run" : quantity(value, unit), label],
  }));
  const marks = points.flatMap(({ verdict, ratio = 1 }, at) =>
    ["slower", "faster"].includes(word(verdict))
      ? findingMark({ verdict, change: ratio - 1 }, at)
      : [],
  );
  return stepChart(`History of ${name} by ${tag}`, { across: tag, unit }, steps, marks);
}
