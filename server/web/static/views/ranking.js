// One problem's devices as bars, the fastest first.

import { count, percent, quantity } from "../core/format.js";
import { groupBy } from "../core/lists.js";
import { linkTo } from "../core/route.js";
import { h } from "../ui/dom.js";
import { badge, chips, deviceLink, note } from "../ui/parts.js";

// How far past the best value the scale may run. A few scattered runs have an interval so wide that
// showing all of it would leave no bar to see.
const MOST_HEADROOM = 1.5;

/**
 * @param {Contender} contender
 * @param {number} fullScale
 * @param {string} unit
 */
function bar({ value, ci95_low: low, ci95_high: high }, fullScale, unit) {
  const hasInterval = low !== undefined && high !== undefined;
  const label =
    quantity(value, unit) +
    (hasInterval
      ? `, 95% interval ${quantity(low, unit)} to ${quantity(high, unit)}`
      : ", with no interval");
  return h(
    "div.track",
    { role: "img", "aria-label": label, title: label },
    h("div.bar", { "--to": value / fullScale }),
    hasInterval &&
      h(high > fullScale ? "div.interval.open" : "div.interval", {
        "--from": Math.max(low, 0) / fullScale,
        "--to": Math.min(high / fullScale, 1),
      }),
  );
}

/**
 * @param {Contender} contender
 * @param {string | false} standing
 */
function remarks(contender, standing) {
  const parts = [
    `${contender.backend}/${contender.variant}`,
    count(contender.run_count, "run"),
    contender.roofline_share !== undefined && `${percent(contender.roofline_share)} of roof`,
    standing,
  ];
  const { needs_attention: needsAttention, verdict = "", flags } = contender;
  return note(
    parts.filter(Boolean).join(" · "),
    " ",
    needsAttention && badge(verdict),
    chips(flags),
  );
}

/**
 * @param {Ranking} ranking
 * @param {boolean} byModel whether to show only the best device of each model
 */
export function rankedBars({ problem, contenders }, byModel) {
  const fullScale = Math.min(
    Math.max(...contenders.map(({ value, ci95_high: high }) => Math.max(value, high ?? 0))),
    MOST_HEADROOM * Math.max(...contenders.map(({ value }) => value)),
  );
  const groups = groupBy(contenders, ({ device }) => (byModel ? device.model : device.id));
  const rows = Array.from(groups.values(), ([contender, ...alike], place) => {
    const standing = byModel
      ? alike.length > 0 && `best of ${alike.length + 1} devices`
      : contender.significant === false && "level with the one above";
    return h(
      "li",
      {},
      deviceLink(contender, { series: contender.series_key }),
      h("div.plot", {}, bar(contender, fullScale, problem.unit), remarks(contender, standing)),
      h(
        "a.figure",
        { href: linkTo("result", contender.result_id) },
        h("strong", {}, quantity(contender.value, problem.unit)),
        h("small", {}, place === 0 ? "fastest" : `${percent(contender.ratio)} of the fastest`),
      ),
    );
  });
  return h("ol.ranking", {}, rows);
}
