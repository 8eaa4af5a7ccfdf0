// All that one result says: whether to trust it, its figures, its checks and its circumstances.

import { samplesChart, timelineCharts } from "../charts/samples.js";
import { boundName, count, ifKnown, percent, quantity, seconds } from "../core/format.js";
import { spaced } from "../core/words.js";
import { h } from "../ui/dom.js";
import { badge, card, note, tile, toldFacts, toneOfTrust, trustBadge } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @param {Timing | undefined} timing */
export function uncertainty(timing) {
  const { median_s: median = 0, ci95_low_s: low, ci95_high_s: high } = timing ?? {};
  if (low === undefined || high === undefined) {
    return undefined;
  }
  const size = (50 * (high - low)) / median;
  return `±${size.toFixed(Number(size < 9.95) + Number(size < 0.095))}%`;
}

/** @param {Result} result */
function lead(result) {
  const { words } = result;
  const advice = words.flags.filter(({ meaning }) => meaning);
  return h(
    `div.alert.trust.${toneOfTrust(words)}`,
    {},
    h("p", {}, trustBadge(result), " ", h("strong", {}, words.sentence)),
    advice.map(({ name, meaning }) => note(`${name}: ${meaning}`)),
  );
}

/** @param {Result} result */
function figures(result) {
  const { headline, timing, roofline, words } = result;
  const spread = [
    uncertainty(timing),
    timing?.sample_count && count(timing.sample_count, "sample"),
  ];
  return h(
    "div.tiles",
    {},
    headline &&
      tile("Headline", quantity(headline.value, headline.unit), words.metrics.at(0)?.name),
    timing && tile("Median time", seconds(timing.median_s), spread.filter(Boolean).join(" over ")),
    roofline &&
      tile("Share of the roofline", percent(roofline.share), `bound by ${boundName(roofline)}`),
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

/** @param {Result} result */
function validationCard({ validation, flags }) {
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
          { title: "Check", cell: (check) => spaced(check.name) },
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
  );
}

/**
 * @param {string} title
 * @param {Fact[]} told
 */
function factsCard(title, told) {
  return told.length > 0 && card(title, undefined, toldFacts(told));
}

/** @param {Result} result with all its words */
export function resultDetails(result) {
  const { words, tags, timeline, headline } = result;
  const tagFacts = Object.keys(tags)
    .sort()
    .map((name) => ({ name, text: tags[name], meaning: "" }));
  return [
    lead(result),
    (headline ?? result.timing) && figures(result),
    h("div.columns", {}, samplesCard(result), validationCard(result)),
    timeline &&
      timeline.points.length > 1 &&
      card("Over the run", undefined, timelineCharts(timeline.points, headline?.unit ?? "")),
    h(
      "div.masonry",
      {},
      factsCard("Metrics and outputs", words.metrics),
      factsCard("Telemetry", words.telemetry) ||
        card("Telemetry", undefined, note("No sensor was read during this run.")),
      factsCard("Tags", tagFacts),
      factsCard("Settings", words.settings),
      factsCard("What the variant chose", words.choices),
      factsCard("Circumstances", words.environment),
    ),
  ];
}
