// A device's series: their verdicts, and the history of the chosen one.

import { historyChart } from "../charts/history.js";
import { count, ifKnown, quantity, regimeChoice, signedPercent, word } from "../core/format.js";
import { MOST_ROWS } from "../core/replies.js";
import { linkWith } from "../core/route.js";
import { caseNames } from "../core/words.js";
import { PERIODS, byText, chooser } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card, emptyState, environmentChanges, note } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { verdictBadge } from "../ui/verdict.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {{key: string, regime: string, name: string, last_run_at?: string, verdict?: SeriesVerdict}} Series */

const MOST_SERIES = 2000;

/**
 * Those that suites watch, the gravest first; then the others, the most recently run first.
 * @param {DeviceVerdict | undefined} checked
 * @param {(Replies["contents/series"] | undefined)[]} replies
 * @returns {Series[]}
 */
function seriesOf(checked, ...replies) {
  const listed = replies.flatMap((reply) => reply?.series ?? []);
  const verdicts = checked?.series ?? [];
  /** @param {SeriesVerdict | SeriesSummary} series */
  const identity = (series) => `${series.series_key} ${regimeChoice(series.problem)}`;
  const summaries = new Map(listed.map((series) => [identity(series), series]));
  const judged = new Map(verdicts.map((verdict) => [identity(verdict), verdict]));
  const all = Array.from(new Set([...judged.keys(), ...summaries.keys()]), (id) => ({
    .../** @type {SeriesSummary} */ (summaries.get(id) ?? judged.get(id)),
    verdict: judged.get(id),
  }));
  const names = caseNames(all);
  return all.map((series, index) => ({
    key: series.series_key,
    regime: regimeChoice(series.problem),
    // A new revision of the code, or of the harness, begins a series of the same name.
    name:
      names.indexOf(names[index]) === names.lastIndexOf(names[index]) || !series.last_run_at
        ? names[index]
        : `${names[index]}, revision ${series.variant_revision}, last run ${new Date(series.last_run_at).toLocaleString()}`,
    last_run_at: series.last_run_at,
    verdict: series.verdict,
  }));
}

/**
 * @param {Series} series
 * @param {boolean} isLost
 */
function seriesBadge({ verdict, last_run_at: time }, isLost) {
  return verdict && verdictBadge({ ...verdict, last_run_at: time }, isLost);
}

/**
 * @param {Series[]} all
 * @param {boolean} isLost
 */
function verdictTable(all, isLost) {
  const rows = all.flatMap((series) => (series.verdict ? { ...series.verdict, series } : []));
  return (
    rows.length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, `The verdicts of its ${rows.length} series in suites`),
      table(rows, [
        {
          title: "Series",
          cell: ({ series: { key, regime, name } }) =>
            h("a", { href: linkWith({ series: key, regime }) }, name),
        },
        { title: "Verdict", cell: ({ series }) => seriesBadge(series, isLost) },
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

/** @param {SeriesRow[]} rows the oldest first */
function mishaps(rows) {
  const unsound = rows.filter(({ value }) => value === undefined);
  const streak = rows.length - 1 - rows.findLastIndex(({ value }) => value !== undefined);
  const wrong = unsound.filter(({ status }) => word(status) === "invalid").length;
  const parts = [
    wrong > 0 && `${wrong} gave a wrong output`,
    unsound.length > wrong && `${unsound.length - wrong} failed`,
  ];
  return (
    unsound.length > 0 &&
    h(
      `p.alert.${streak > 0 && wrong > 0 ? "bad" : "warn"}`,
      {},
      `Of ${count(rows.length, "run")}, ${parts.filter(Boolean).join(" and ")}. `,
      streak > 0 &&
        h(
          "strong",
          {},
          streak === 1 ? "The last has no figure: " : `The last ${streak} have no figure: `,
        ),
      streak > 0 && rows[rows.length - 1].error,
    )
  );
}

/**
 * @param {Series[]} all
 * @param {Series} chosen
 * @param {SeriesRow[]} found the newest first, of both regimes
 * @param {{since: string, seriesCount: number, isLost: boolean}} about
 */
function historyCard(all, chosen, found, { since, seriesCount, isLost }) {
  // Soaks among bursts would read as dips.
  const rows = found
    .filter((row) => regimeChoice(row) === chosen.regime)
    .reverse()
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const { verdict } = chosen;
  /** @param {Series} series */
  const valueOf = ({ key, regime }) => `${key} ${regime}`;
  return card(
    "History",
    [
      chooser(
        "Series",
        byText(all.map((series) => [valueOf(series), series.name])),
        valueOf(chosen),
        (value) => ({ series: value.split(" ")[0], regime: value.split(" ")[1] }),
      ),
      chooser("Period", PERIODS, since, (value) => ({ since: value })),
    ],
    verdict &&
      h(
        "p",
        {},
        seriesBadge(chosen, isLost),
        " ",
        verdict.reason,
        " ",
        environmentChanges(verdict),
      ),
    mishaps(rows),
    rows.length > 0
      ? historyChart(chosen.name, rows, verdict)
      : emptyState(
          "No runs in this period",
          h("a", { href: linkWith({ since: "" }) }, "Show all time"),
        ),
    found.length >= MOST_ROWS && note(`These are the newest ${count(rows.length, "run")}.`),
    seriesCount > all.length &&
      note(
        `The menu has ${all.length} of its ${seriesCount} series, those that ran last. A result's page leads to any other.`,
      ),
    verdictTable(all, isLost),
  );
}

/**
 * The one that the URL names, in that regime if it has both; else the first.
 * @param {Series[]} all
 * @param {Words} query
 */
function chosenSeries(all, { series: key, regime = "" }) {
  const named = key ? all.filter((series) => series.key === key) : all.slice(0, 1);
  return named.find((series) => series.regime === regime) ?? named.at(0);
}

/**
 * @param {Page} page
 * @param {object} device
 * @param {() => Promise<DeviceVerdict | undefined>} device.verdict
 * @param {() => Promise<boolean>} device.isLost
 * @param {() => Promise<string>} device.command that runs a suite; empty if it is unknown
 */
export function historyRegion(page, { verdict, isLost, command }) {
  /** @param {Query} query */
  const list = (query) =>
    page.replies.stored("contents/series", { device: page.route.id, ...query });
  async function inputs() {
    const { route } = page;
    const { series: key, since } = route.query;
    const first = await command();
    const [checked, listed] = first
      ? await Promise.all([verdict(), list({ limit: MOST_SERIES })])
      : [];
    const isBeyond = key && listed && !listed.series.some((series) => series.series_key === key);
    const beyond = isBeyond ? await list({ series_key: key }) : undefined;
    const chosen = chosenSeries(seriesOf(checked, listed, beyond), route.query);
    if (chosen) {
      page.pin(route, { series: chosen.key, regime: chosen.regime });
    }
    const wanted = { device: route.id, series_key: chosen?.key, since };
    const rows =
      chosen && page.replies.all("series", { ...wanted, with_invalid: true, newest_first: true });
    return /** @type {const} */ ([first, route.query, isLost(), checked, listed, beyond, rows]);
  }
  return page.region(inputs, (first, query, lost, checked, listed, beyond, rows) => {
    const all = seriesOf(checked, listed, beyond);
    const chosen = chosenSeries(all, query);
    const about = {
      since: query.since ?? "",
      seriesCount: listed?.series_count ?? 0,
      isLost: lost,
    };
    const advice = "Each run of a suite adds a point to every series:";
    return chosen && rows
      ? historyCard(all, chosen, rows, about)
      : first &&
          card(
            "History",
            undefined,
            emptyState(all.length > 0 ? "It has no such series" : "No results yet", advice, first),
          );
  });
}
