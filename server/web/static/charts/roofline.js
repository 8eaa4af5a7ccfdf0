// A device's ceilings on log-log axes, with its results beneath them.

import { boundName, levelName, percent, quantity, threeDigits, word } from "../core/format.js";
import { groupBy } from "../core/lists.js";
import { codeName, settings } from "../core/words.js";
import { chart, colour, fontSize, logAxis, seriesColour, writeLabel } from "./chart.js";

/** @typedef {import("./chart.js").Dataset} Dataset */
/** @typedef {import("./chart.js").Drawn} Drawn */
/** @typedef {{left: number, right: number, top: number, bottom: number}} Box */

const WIDE_PX = 640;
const LEADER_PX = 18;

/** @param {string} precision */
export function rateUnit(precision) {
  return precision.startsWith("int") ? "OP/s" : "FLOP/s";
}

/** @param {RooflinePoint} point */
export function shareOfRoof(point) {
  return point.share === undefined ? "" : `${percent(point.share)} of ${boundName(point)} roof`;
}

/** @param {{unit: string, precision: string}} work "fp64", or "matrix fp64" */
export function arithmetic({ unit, precision }) {
  return word(unit) === "matrix" ? `matrix ${precision}` : precision;
}

/**
 * The ceilings, with those of one unit that lie on top of each other as one.
 * @param {Roofline} roofline
 */
function distinctCeilings({ ceilings }) {
  /** @type {Roofline["ceilings"]} */
  const distinct = [];
  for (const ceiling of ceilings) {
    const twin = distinct.find(
      (other) => other.unit === ceiling.unit && other.flops_per_s < 1.02 * ceiling.flops_per_s,
    );
    if (twin) {
      twin.precision += `, ${ceiling.precision}`;
    } else {
      distinct.push({ ...ceiling });
    }
  }
  return distinct;
}

/**
 * The caches that have a slope, the slowest first. Shared memory is about as fast as the first.
 * @param {Roofline} roofline
 */
function caches({ bandwidths }) {
  return bandwidths
    .filter(({ level, bytes_per_s: rate }) => rate > 0 && levelName(level).startsWith("L"))
    .reverse();
}

/** @param {RooflinePoint} point */
function plotted(point) {
  const tip = [
    `${point.workload} ${arithmetic(point)} (${codeName(point)})`,
    settings(point).join(" "),
    `${quantity(point.flops_per_s, rateUnit(point.precision))} at ${threeDigits(point.flops_per_byte)} FLOP/B`,
    shareOfRoof(point),
  ].filter(Boolean);
  return { x: point.flops_per_byte, y: point.flops_per_s, tip, resultId: point.result_id };
}

/**
 * @param {RooflinePoint[]} points
 * @returns {Dataset[]}
 */
function workloadDatasets(points) {
  const groups = [...groupBy(points, (point) => point.workload)].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  return groups.map(([workload, group], index) => ({
    label: workload,
    data: group.map(plotted),
    backgroundColor: group.map((point) => seriesColour(index) + (point.is_best ? "" : "70")),
    borderColor: colour("card"),
    borderWidth: 1.5,
    pointRadius: group.map((point) => (point.is_best ? 6 : 4)),
    pointHoverRadius: 8,
  }));
}

/**
 * @param {Drawn} drawn
 * @param {Roofline} roofline
 * @param {number} bandwidth
 */
function drawRoofs({ ctx, chartArea, scales: { x, y } }, roofline, bandwidth) {
  const top = roofline.ceilings[0].flops_per_s;
  const fastest = Math.max(bandwidth, ...caches(roofline).map((cache) => cache.bytes_per_s));
  ctx.beginPath();
  ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
  ctx.clip();
  ctx.beginPath();
  for (const { bytes_per_s: rate } of caches(roofline)) {
    ctx.moveTo(chartArea.left, y.getPixelForValue(rate * x.min));
    ctx.lineTo(x.getPixelForValue(top / rate), y.getPixelForValue(top));
  }
  for (const { flops_per_s: rate, ridge_flops_per_byte: ridge } of roofline.ceilings) {
    ctx.moveTo(x.getPixelForValue(rate / fastest), y.getPixelForValue(rate));
    ctx.lineTo(x.getPixelForValue(ridge), y.getPixelForValue(rate));
  }
  Object.assign(ctx, { strokeStyle: `${colour("muted")}90`, lineWidth: 1 });
  ctx.stroke();
  for (const [index, ceiling] of roofline.ceilings.entries()) {
    const height = y.getPixelForValue(ceiling.flops_per_s);
    const isHighest = index === 0;
    ctx.beginPath();
    if (isHighest) {
      ctx.moveTo(chartArea.left, y.getPixelForValue(bandwidth * x.min));
    }
    ctx.lineTo(x.getPixelForValue(ceiling.ridge_flops_per_byte), height);
    ctx.lineTo(chartArea.right, height);
    Object.assign(ctx, {
      strokeStyle: colour(isHighest ? "text" : "muted"),
      lineWidth: isHighest ? 2 : 1.25,
    });
    ctx.stroke();
    if (isHighest) {
      ctx.lineTo(chartArea.right, chartArea.bottom);
      ctx.lineTo(chartArea.left, chartArea.bottom);
      ctx.fillStyle = `${colour("accent")}10`;
      ctx.fill();
    }
  }
}

/**
 * @param {{x: number, y: number}} centre
 * @returns {Box}
 */
function boxAround({ x, y }) {
  return { left: x - 6, right: x + 6, top: y - 6, bottom: y + 6 };
}

/**
 * @param {Box} a
 * @param {Box[]} taken
 */
function isFree(a, taken) {
  return !taken.some(
    (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
  );
}

/**
 * In a gap of its own line, since beside it a label may be nearer to the next one.
 * @param {Drawn} drawn
 * @param {Roofline} roofline
 * @param {{level: string, bytes_per_s: number}} slope
 * @param {Box[]} taken
 */
function labelSlope(drawn, roofline, { level, bytes_per_s: bandwidth }, taken) {
  const {
    ctx,
    scales: { x, y },
  } = drawn;
  const [from, to] = [x.min, roofline.ceilings[0].flops_per_s / bandwidth].map((intensity) => ({
    x: x.getPixelForValue(intensity),
    y: y.getPixelForValue(intensity * bandwidth),
  }));
  const text = levelName(level) + (drawn.width < WIDE_PX ? "" : ` ${quantity(bandwidth, "B/s")}`);
  const width = ctx.measureText(text).width + 8;
  const [angle, length] = [
    Math.atan2(to.y - from.y, to.x - from.x),
    Math.hypot(to.x - from.x, to.y - from.y),
  ];
  /** @param {number} along */
  const at = (along) => ({
    x: from.x + along * Math.cos(angle),
    y: from.y + along * Math.sin(angle),
  });
  /** @param {number} middle */
  const covered = (middle) =>
    Array.from({ length: width / 10 + 1 }, (_, step) =>
      boxAround(at(middle - width / 2 + 10 * step)),
    );
  const middles = [0.3, 0.45, 0.15, 0.6, 0.75].map((share) => share * length);
  const middle =
    middles.find((one) => covered(one).every((box) => isFree(box, taken))) ?? middles[0];
  taken.push(...covered(middle));
  ctx.save();
  ctx.translate(at(middle).x, at(middle).y);
  ctx.rotate(angle);
  Object.assign(ctx, { textAlign: "center", textBaseline: "middle", fillStyle: colour("card") });
  ctx.fillRect(-width / 2, -2, width, 4);
  writeLabel(drawn, text, 0, 0, colour("text"));
  ctx.restore();
}

/**
 * A narrow chart has room only for the names.
 * @param {Roofline} roofline
 * @param {number} width
 */
function ceilingLabels(roofline, width) {
  return distinctCeilings(roofline).map((ceiling) => {
    const { precision, flops_per_s: rate } = ceiling;
    const name = arithmetic(ceiling);
    return {
      rate,
      text: width < WIDE_PX ? name : `${name}  ${quantity(rate, rateUnit(precision))}`,
    };
  });
}

/** @param {{text: string}[]} labels */
function marginFor(labels) {
  return LEADER_PX + 0.52 * fontSize() * Math.max(...labels.map(({ text }) => text.length));
}

/**
 * In the margin and in the order of the lines, each tied to its own.
 * @param {Drawn} drawn
 * @param {Roofline} roofline
 */
function labelCeilings({ ctx, chartArea: area, scales: { y }, width }, roofline) {
  Object.assign(ctx, { textBaseline: "middle", fillStyle: colour("text"), lineWidth: 1 });
  let lowest = -Infinity;
  for (const { rate, text } of ceilingLabels(roofline, width)) {
    const line = y.getPixelForValue(rate);
    lowest = Math.max(line, lowest + 1.25 * fontSize());
    ctx.strokeStyle = colour("muted");
    ctx.beginPath();
    ctx.moveTo(area.right, line);
    ctx.lineTo(area.right + LEADER_PX - 4, lowest);
    ctx.stroke();
    ctx.fillText(text, area.right + LEADER_PX, lowest, width - area.right - LEADER_PX);
  }
}

/**
 * Returns a function that writes a label at the first of some places that is still free, and
 * not across a ceiling, whose name it would seem to be.
 * @param {Drawn} drawn
 * @param {Roofline} roofline
 * @param {Box[]} taken
 */
function labeller(drawn, { ceilings }, taken) {
  const {
    chartArea: area,
    scales: { x, y },
  } = drawn;
  for (const { flops_per_s: rate, ridge_flops_per_byte: ridge } of ceilings) {
    const height = y.getPixelForValue(rate);
    taken.push({ left: x.getPixelForValue(ridge), right: area.right, top: height, bottom: height });
  }
  /**
   * @param {string} text
   * @param {string} fill
   * @param {(width: number, height: number) => number[][]} corners the bottom left ones to try
   */
  return (text, fill, corners) => {
    const [width, height] = [drawn.ctx.measureText(text).width, fontSize()];
    const box = corners(width, height)
      .map(([left, bottom]) => ({ left, right: left + width, top: bottom - height, bottom }))
      .filter(
        ({ left, right, top, bottom }) =>
          left >= area.left && right <= area.right && top >= area.top && bottom <= area.bottom,
      )
      .find((candidate) => isFree(candidate, taken));
    if (box) {
      taken.push(box);
      writeLabel(drawn, text, box.left, box.bottom - 2, fill);
    }
  };
}

/**
 * Names the slopes, then the best points of each workload where there is room.
 * @param {Drawn} drawn
 * @param {Roofline} roofline
 * @param {number} bandwidth
 * @param {RooflinePoint[]} points
 */
function labelPlot(drawn, roofline, bandwidth, points) {
  const { x, y } = drawn.scales;
  const workloads = [...new Set(points.map((point) => point.workload))].sort((a, b) =>
    a.localeCompare(b),
  );
  const shown = points
    .filter((point) => drawn.isDatasetVisible(workloads.indexOf(point.workload)))
    .map((point) => ({
      ...point,
      x: x.getPixelForValue(point.flops_per_byte),
      y: y.getPixelForValue(point.flops_per_s),
    }))
    .sort((a, b) => a.y - b.y);
  const taken = shown.map(boxAround);
  for (const slope of [
    { level: "MEMORY_LEVEL_MAIN", bytes_per_s: bandwidth },
    ...caches(roofline),
  ]) {
    labelSlope(drawn, roofline, slope, taken);
  }
  const write = labeller(drawn, roofline, taken);
  for (const at of shown.filter((point) => point.is_best)) {
    write(
      `${at.workload} ${at.precision}`,
      seriesColour(workloads.indexOf(at.workload)),
      (width, height) => [
        word(at.bound) === "memory"
          ? [at.x + 7, at.y + height + 7]
          : [at.x - width / 2, at.y + height + 9],
        [at.x + 10, at.y + height / 2],
        [at.x - width / 2, at.y + height + 9],
        [at.x - width - 10, at.y + height / 2],
        [at.x - width / 2, at.y - 9],
        [at.x + 8, at.y + height + 3],
        [at.x + 8, at.y - 3],
        [at.x - width / 2, at.y + 2 * height + 12],
        [at.x - width, at.y + height + 9],
      ],
    );
  }
}

/**
 * @param {Roofline} roofline
 * @param {number} bandwidth
 */
export function rooflineChart(roofline, bandwidth) {
  const isPlottable = (/** @type {RooflinePoint} */ point) =>
    point.flops_per_byte > 0 && point.flops_per_s > 0;
  const points = roofline.points.filter(isPlottable);
  const curve = roofline.curve.filter(isPlottable);
  const intensities = [...points, ...curve].map((point) => point.flops_per_byte);
  const rates = [...points, ...curve].map((point) => point.flops_per_s);
  const [highest] = roofline.ceilings;
  const leftmost = Math.min(...intensities, highest.ridge_flops_per_byte / 4) / 2;
  const rightmost = Math.max(...intensities, highest.ridge_flops_per_byte) * 3;
  return chart(
    "Roofline: rate against arithmetic intensity",
    () => ({
      datasets: [
        ...workloadDatasets(points),
        {
          label: "ceiling probes",
          data: curve.map(plotted),
          backgroundColor: `${colour("muted")}80`,
          borderWidth: 0,
          pointRadius: 2,
        },
      ],
      x: logAxis("Arithmetic intensity (FLOP/B)", leftmost, rightmost),
      y: logAxis(
        "FLOP/s",
        Math.min(...rates, leftmost * bandwidth) / 1.5,
        Math.max(...rates, highest.flops_per_s) * 2,
      ),
      rightMargin: (width) => marginFor(ceilingLabels(roofline, width)),
      beneath: (drawn) => drawRoofs(drawn, roofline, bandwidth),
      above: (drawn) => {
        labelPlot(drawn, roofline, bandwidth, points);
        labelCeilings(drawn, roofline);
      },
    }),
    "tall",
  );
}
