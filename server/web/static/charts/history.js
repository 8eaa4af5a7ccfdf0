// One series over time, with its change of level and its changes of driver marked.

import { quantity, signedPercent, word } from "../core/format.js";
import { toneOf } from "../ui/parts.js";
import { axis, chart, colour, fontSize, ticksAt, writeLabel } from "./chart.js";

/** @typedef {import("./chart.js").Drawn} Drawn */
/** @typedef {{time: number, text: string, colour: string, shadesRest?: boolean}} Mark */

const MINUTE_MS = 60_000;
const DAY_MS = 1440 * MINUTE_MS;
const STEPS_MS = [
  ...[1, 5, 15, 60, 180, 360, 720].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 7, 14, 28, 91, 182, 364].map((days) => days * DAY_MS),
];

/**
 * @param {number} first
 * @param {number} last
 */
function timeAxis(first, last) {
  const margin = Math.max(0.02 * (last - first), MINUTE_MS);
  const [min, max] = [first - margin, last + margin];
  const step = STEPS_MS.find((size) => (max - min) / size <= 8) ?? (max - min) / 8;
  const zoneMs = new Date(max).getTimezoneOffset() * MINUTE_MS;
  const times = [];
  for (let time = Math.ceil((min - zoneMs) / step) * step + zoneMs; time <= max; time += step) {
    times.push(time);
  }
  const { format } = new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    ...(step < DAY_MS && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    ...(step > 28 * DAY_MS && { year: "numeric" }),
  });
  return axis("", {
    min,
    max,
    ...ticksAt(times),
    ticks: { callback: format, autoSkipPadding: 24 },
  });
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
      time: Date.parse(row.time),
      text: `driver ${row.driver_version}`,
      colour: "muted",
    }));
  if (!finding?.began_at) {
    return drivers;
  }
  const text =
    word(finding.verdict) +
    (finding.change === undefined ? "" : ` ${signedPercent(finding.change)}`);
  const tone = toneOf(finding.verdict);
  return [
    {
      time: Date.parse(finding.began_at),
      text,
      colour: tone === "quiet" ? "warn" : tone,
      shadesRest: true,
    },
    ...drivers,
  ];
}

/**
 * @param {Drawn} drawn
 * @param {Mark[]} marks
 */
function drawMarks(drawn, marks) {
  const { ctx, chartArea: area, scales } = drawn;
  for (const [index, mark] of marks.entries()) {
    const x = Math.max(scales.x.getPixelForValue(mark.time), area.left);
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
 * @param {SeriesRow[]} unordered
 * @param {Finding | undefined} finding
 */
export function historyChart(unordered, finding) {
  const rows = unordered.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const { unit } = rows[0];
  const marks = marksOf(rows, finding);
  const dated = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" })
    .format;
  const data = rows.map((row) => ({
    x: Date.parse(row.time),
    y: row.value,
    resultId: row.result_id,
    tip: [
      quantity(row.value, unit),
      dated(Date.parse(row.time)),
      row.driver_version && `driver ${row.driver_version}`,
    ].filter(Boolean),
  }));
  const values = rows.map((row) => row.value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // At least a tenth of the value is shown, so that noise does not look like a change.
  const room = Math.max(0.3 * (most - least), 0.05 * most);
  const description = [
    `History of ${rows.length} runs`,
    ...marks.map((mark) => `${mark.text} from ${dated(mark.time)}`),
  ];
  return chart(description.join("; "), () => ({
    datasets: [
      {
        data,
        showLine: true,
        borderColor: colour("accent"),
        backgroundColor: colour("accent"),
        borderWidth: 1.5,
        pointRadius: rows.length > 200 ? 0 : 2.5,
      },
    ],
    x: timeAxis(data[0].x, data[data.length - 1].x),
    y: axis(unit, { unit, suggestedMin: Math.max(0, least - room / 2), suggestedMax: most + room }),
    beneath: (drawn) => drawMarks(drawn, marks),
  }));
}
