// All that one result says: its figures, samples, validation, telemetry and circumstances.

import { samplesChart, timelineCharts } from "../charts/samples.js";
import { boundName, count, ifKnown, percent, quantity, seconds, word } from "../core/format.js";
import { h } from "../ui/dom.js";
import { badge, card, chips, facts, note, sortedFacts, tile } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @param {Result} result */
export function statusBadge({ status, validation }) {
  return badge(
    word(status) !== "ok" ? status : validation?.checks.length ? "valid" : "unvalidated",
  );
}

/** @param {Timing | undefined} timing */
export function uncertainty(timing) {
  const { median_s: median = 0, ci95_low_s: low, ci95_high_s: high } = timing ?? {};
  return low === undefined || high === undefined
    ? undefined
    : `± ${percent((high - low) / 2 / median)}`;
}

/** @param {Result} result */
function figures(result) {
  const { headline, timing, roofline, flags } = result;
  const spread = [
    uncertainty(timing),
    timing?.sample_count && count(timing.sample_count, "sample"),
  ];
  return h(
    "div.tiles",
    {},
    headline && tile("Headline", quantity(headline.value, headline.unit), headline.metric),
    timing && tile("Median time", seconds(timing.median_s), spread.filter(Boolean).join(" over ")),
    roofline &&
      tile("Share of the roofline", percent(roofline.share), `bound by ${boundName(roofline)}`),
    tile("Result", statusBadge(result), flags.length > 0 ? chips(flags) : "no flags"),
  );
}

/** @param {Result} result */
function samplesCard({ samples, timing }) {
  return (
    samples &&
    samples.seconds.length > 0 &&
    card(
      "Samples",
      note("The line is the median, and the band its 95% interval"),
      samplesChart(samples.seconds, timing),
    )
  );
}

/** @param {number} value */
function shortened(value) {
  const rounded = Number.isInteger(value) ? value : Number(value.toPrecision(8));
  return rounded !== 0 && Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded);
}

/** @param {Result} result */
function validationCard({ validation, outputs, flags }) {
  const checks = validation?.checks ?? [];
  /** @param {number} value */
  const scientific = (value) => (value === 0 ? "0" : value.toExponential(1));
  return card(
    "Validation",
    undefined,
    checks.length === 0
      ? note(
          flags.includes("imported")
            ? "It was imported, and benchd has not checked its output."
            : "Its output was not checked.",
        )
      : table(checks, [
          { title: "Check", cell: (check) => check.name },
          {
            title: "Error",
            cell: (check) => ifKnown(check.error, scientific) ?? "not finite",
            kind: "number",
          },
          { title: "Tolerance", cell: (check) => scientific(check.tolerance), kind: "number" },
          {
            title: "Outcome",
            cell: (check) => badge(check.passed ? "passed" : "failed"),
            kind: "number",
          },
        ]),
    facts(
      Object.keys(outputs)
        .sort()
        .map((name) => [name, shortened(outputs[name])]),
    ),
  );
}

/** @param {Result} result */
function telemetryCard({ telemetry: seen, headline }) {
  if (!seen) {
    return card("Telemetry", undefined, note("No sensor was read during this run."));
  }
  /** @param {string} unit */
  const inUnit = (unit) => (/** @type {number} */ value) => quantity(value, unit);
  return card(
    "Telemetry",
    undefined,
    facts([
      ["Clock", ifKnown(seen.clock_hz, inUnit("Hz"))],
      ["Memory clock", ifKnown(seen.memory_clock_hz, inUnit("Hz"))],
      ["Power", ifKnown(seen.power_w, inUnit("W"))],
      ["Power limit", ifKnown(seen.power_limit_w, inUnit("W"))],
      ["Temperature", ifKnown(seen.temperature_c, (degrees) => `${degrees.toFixed(0)} °C`)],
      ["Held back by", seen.throttle_reasons.join(", ")],
      ["Energy", ifKnown(seen.energy_j, inUnit("J"))],
      [
        "Efficiency",
        ifKnown(seen.work_per_j, inUnit(`${headline?.unit.replace(/\/s$/, "") ?? ""}/J`)),
      ],
      ["Corrected ECC errors", seen.corrected_ecc_errors],
      ["Uncorrected ECC errors", seen.uncorrected_ecc_errors],
      ["Other processes", seen.other_processes],
      ["CPU used by others", ifKnown(seen.foreign_cpu_share, percent)],
      ["CPU taken by the hypervisor", ifKnown(seen.stolen_cpu_share, percent)],
    ]),
  );
}

/** @param {Result} result */
export function resultDetails(result) {
  const { params, details, tags, environment, timeline, headline } = result;
  return [
    result.error && h("p.alert", {}, statusBadge(result), " ", result.error),
    figures(result),
    h("div.columns", {}, samplesCard(result), validationCard(result)),
    timeline &&
      timeline.points.length > 1 &&
      card("Over the run", undefined, timelineCharts(timeline.points, headline?.unit ?? "")),
    h(
      "div.columns.thirds",
      {},
      telemetryCard(result),
      card("Settings", undefined, sortedFacts({ ...details, ...params }), sortedFacts(tags)),
      card("Circumstances", undefined, sortedFacts(environment)),
    ),
  ];
}
