// One problem's devices, or its variants, as bars, the fastest first.

import { toCsv } from "../core/csv.js";
import { count, percent, quantity, regimeChoice, threeDigits, word } from "../core/format.js";
import { groupBy } from "../core/lists.js";
import { linkTo } from "../core/route.js";
import { codeName, flagWords, settings } from "../core/words.js";
import { h } from "../ui/dom.js";
import { ago, deviceLink, flagChips, note } from "../ui/parts.js";
import { figure } from "../ui/picture.js";
import { verdictBadge } from "../ui/verdict.js";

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
      h(
        high > fullScale ? "div.interval.open" : "div.interval",
        {
          "--from": Math.max(low, 0) / fullScale,
          "--to": Math.min(high / fullScale, 1),
        },
        h("i"),
        h("i"),
        h("i"),
      ),
  );
}

/**
 * Its device's verdict, if suites have given it one.
 * @param {Contender} contender
 * @param {string} lostNodes their ids
 */
export function contenderVerdict(contender, lostNodes) {
  return (
    contender.verdict !== "VERDICT_UNSPECIFIED" &&
    verdictBadge(
      { ...contender, reason: contender.verdict_reason },
      lostNodes.includes(contender.node_id),
    )
  );
}

/**
 * @param {Contender} contender
 * @param {(string | false)[]} leading
 * @param {Child} verdict
 */
function remarks(contender, leading, verdict) {
  const { run_count: runs, roofline_share: share, later_invalid_count: wrong } = contender;
  const parts = [
    ...leading,
    share !== undefined && `${percent(share)} of roof`,
    count(runs, "run"),
  ];
  return note(
    parts.filter(Boolean).join(" · "),
    runs > 1 ? ", the last " : " ",
    ago(contender.last_run_at),
    " ",
    verdict,
    " ",
    wrong > 0 && [h("span.badge.bad", {}, `${count(wrong, "wrong run")} since`), " "],
    flagChips(contender.flags.map(flagWords)),
  );
}

/** @param {Contender[]} contenders the daemon puts faulty and missing devices last */
export function isOutOfOrder(contenders) {
  return contenders.some(({ ratio }, place) => place > 0 && ratio > contenders[place - 1].ratio);
}

/**
 * @param {string} title
 * @param {Ranking} ranking
 * @param {{contender: Contender, name: Child, remarks: Child}[]} rows
 */
function bars(title, { problem, contenders }, rows) {
  const fullScale = Math.min(
    Math.max(...contenders.map(({ value, ci95_high: high }) => Math.max(value, high ?? 0))),
    MOST_HEADROOM * Math.max(...contenders.map(({ value }) => value)),
  );
  const leader = isOutOfOrder(contenders) ? "first" : "fastest";
  const items = rows.map(({ contender, ...row }, place) =>
    h(
      "li",
      {},
      row.name,
      h("div.plot", {}, bar(contender, fullScale, problem.unit), row.remarks),
      h(
        "a.figure",
        { href: linkTo("result", contender.result_id) },
        h("strong", {}, quantity(contender.value, problem.unit)),
        h("small", {}, place === 0 ? leader : `${percent(contender.ratio)} of the ${leader}`),
      ),
    ),
  );
  return figure(
    [problem.workload, title, ...settings(problem)].join(" "),
    h("ol.ranking", {}, items),
  );
}

/** @param {Contender} contender */
function levelness({ significant }) {
  return significant === false && "level with the one above";
}

/**
 * @param {Ranking} ranking
 * @param {boolean} byModel whether to show only the best device of each model
 * @param {string} lostNodes
 */
export function deviceBars(ranking, byModel, lostNodes) {
  const groups = groupBy(ranking.contenders, ({ device }) => (byModel ? device.model : device.id));
  const rows = Array.from(groups.values(), ([contender, ...alike]) => {
    const standing = byModel
      ? alike.length > 0 && `best of ${alike.length + 1} devices`
      : levelness(contender);
    const unwell = alike.filter((other) => other.needs_attention).length;
    return {
      contender,
      name: deviceLink(contender, {
        series: contender.series_key,
        regime: regimeChoice(ranking.problem),
      }),
      remarks: remarks(
        contender,
        [codeName(contender), standing],
        [
          contenderVerdict(contender, lostNodes),
          unwell > 0 && [
            " ",
            h("span.badge.bad", {}, `${count(unwell, "other")} in need of attention`),
          ],
        ],
      ),
    };
  });
  return bars("by device:", ranking, rows);
}

/**
 * @param {Ranking} ranking of every series on one device
 * @param {(contender: Contender) => string} nameOf
 * @param {string | undefined} baselineVariant
 */
export function variantBars(ranking, nameOf, baselineVariant) {
  const { problem, contenders } = ranking;
  const baseline = contenders.find(({ variant }) => variant === baselineVariant);
  const rows = contenders.map((contender) => {
    const history = { series: contender.series_key, regime: regimeChoice(problem) };
    const speedup =
      baseline !== undefined &&
      baseline !== contender &&
      `${threeDigits(contender.ratio / baseline.ratio)}× ${nameOf(baseline)}`;
    return {
      contender,
      name: h(
        "a.device",
        { href: linkTo("device", contender.device.id, history) },
        nameOf(contender),
      ),
      remarks: remarks(contender, [speedup, levelness(contender)], undefined),
    };
  });
  return bars(`by variant on ${contenders[0].device.model}:`, ranking, rows);
}

/** @param {Ranking[]} rankings */
export function rankingsCsv(rankings) {
  const rows = rankings.flatMap(({ problem, contenders }) =>
    contenders.map((contender, place) => ({ ...problem, ...contender, rank: place + 1 })),
  );
  return toCsv(rows, {
    workload: (row) => row.workload,
    // Without a workload they stay in base units.
    params: (row) =>
      settings({ ...row, workload: "", params: { ...row.params, ...row.execution_params } }).join(
        " ",
      ),
    problem_key: (row) => row.problem_key,
    regime: (row) => word(row.regime ?? ""),
    rank: (row) => row.rank,
    node: (row) => row.node,
    device: (row) => row.device.name,
    device_id: (row) => row.device.id,
    model: (row) => row.device.model,
    backend: (row) => row.backend,
    variant: (row) => row.variant,
    metric: (row) => row.metric,
    value: (row) => row.value,
    ci95_low: (row) => row.ci95_low,
    ci95_high: (row) => row.ci95_high,
    ratio: (row) => row.ratio,
    run_count: (row) => row.run_count,
    verdict: (row) => (row.verdict === "VERDICT_UNSPECIFIED" ? "" : word(row.verdict)),
    platform: (row) => row.platform,
  });
}
