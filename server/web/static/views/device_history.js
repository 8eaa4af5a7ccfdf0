// A device's series: their verdicts, and the history of the chosen one.

import { historyChart } from "../charts/history.js";
import {
  count,
  ifKnown,
  naturally,
  quantity,
  settings,
  signedPercent,
  varyingNames,
} from "../core/format.js";
import { groupBy, uniqueBy } from "../core/lists.js";
import { MOST_ROWS } from "../core/replies.js";
import { linkWith } from "../core/route.js";
import { PERIODS, chooser } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { badge, card, emptyState, environmentChanges, note } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {{key: string, name: string, verdict?: SeriesVerdict}} Series */

/**
 * Those that suites watch, the gravest first; then others that were run lately.
 * @param {DeviceVerdict | undefined} checked
 * @param {Result[]} recent
 * @returns {Series[]}
 */
export function seriesOf(checked, recent) {
  const watched = (checked?.series ?? []).map((verdict) => ({
    ...verdict,
    ...verdict.problem,
    params: { ...verdict.problem.params, ...verdict.execution_params },
    verdict,
  }));
  const others = recent
    .filter((result) => result.headline)
    .map((result) => ({ ...result, verdict: undefined }));
  const all = uniqueBy([...watched, ...others], (series) => series.series_key);
  // Results also list how they were measured, which is no part of a series' name.
  const byWorkload = groupBy(all, (series) => `${series.workload} ${Boolean(series.verdict)}`);
  const telling = new Map(
    [...byWorkload.values()].flatMap((group) => {
      const names = varyingNames(group.map((series) => series.params));
      return group.map((series) => [series, names]);
    }),
  );
  return all.map((series) => ({
    key: series.series_key,
    name: [
      series.workload,
      settings(series.params, telling.get(series)),
      `(${series.backend}/${series.variant})`,
    ]
      .filter(Boolean)
      .join(" "),
    verdict: series.verdict,
  }));
}

/** @param {Series[]} all */
function verdictTable(all) {
  const rows = all.flatMap(({ verdict, ...series }) => (verdict ? { ...verdict, ...series } : []));
  return (
    rows.length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, `The verdicts of its ${rows.length} series in suites`),
      table(rows, [
        {
          title: "Series",
          cell: ({ key, name }) => h("a", { href: linkWith({ series: key }) }, name),
        },
        { title: "Verdict", cell: ({ verdict }) => badge(verdict) },
        { title: "Change", cell: ({ change }) => ifKnown(change, signedPercent), kind: "number" },
        {
          title: "Latest",
          cell: ({ value, problem }) => ifKnown(value, (rate) => quantity(rate, problem.unit)),
          kind: "number",
        },
        { title: "Runs", cell: (row) => row.run_count, kind: "number.minor" },
      ]),
    )
  );
}

/**
 * @param {Series[]} all
 * @param {string} key
 * @param {SeriesRow[]} rows
 * @param {string} since
 */
export function historyCard(all, key, rows, since) {
  if (!key) {
    return card(
      "History",
      undefined,
      emptyState(
        "No valid results yet",
        "Each run of a suite adds a point to every series:",
        "benchctl submit --suite quick --device all",
      ),
    );
  }
  const verdict = all.find((series) => series.key === key)?.verdict;
  const byName = all.toSorted((a, b) => naturally(a.name, b.name));
  return card(
    "History",
    [
      chooser(
        "Series",
        byName.map((series) => [series.key, series.name]),
        key,
        (value) => ({ series: value }),
      ),
      chooser("Period", PERIODS, since, (value) => ({ series: key, since: value })),
    ],
    verdict &&
      h("p", {}, badge(verdict.verdict), " ", verdict.reason, " ", environmentChanges(verdict)),
    rows.length > 0
      ? historyChart(rows, verdict)
      : emptyState(
          "No runs in this period",
          h("a", { href: linkWith({ since: "" }) }, "Show all time"),
        ),
    rows.length >= MOST_ROWS &&
      note(
        `These are the oldest ${count(rows.length, "run")}. Choose a shorter period to see the newest.`,
      ),
    verdictTable(all),
  );
}
