// Which device is fastest: on one problem, and over all workloads.

import { toCsv } from "../core/csv.js";
import { naturally, settings, varyingNames, word } from "../core/format.js";
import { PERIODS, chooser, csvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card, emptyState, heading, note, pairChips } from "../ui/parts.js";
import { heatMap, mostContested } from "./heat_map.js";
import { rankedBars } from "./ranking.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {import("../ui/controls.js").Option} Option */

const MOST_DEVICE_ROWS = 16;
/** @type {Option[]} */
const ROWS = [
  ["devices", "Every device"],
  ["models", "The best of each model"],
];

/** @type {Option[]} */
const REGIMES = [
  ["", "Bursts"],
  ["sustained", "Soaks"],
];

/**
 * @param {string[]} names
 * @returns {Option[]}
 */
function optionsOf(names) {
  return [...new Set(names)]
    .filter(Boolean)
    .sort(naturally)
    .map((name) => [name, name]);
}

/**
 * @param {Ranking[]} rankings of one workload
 * @returns {Option[]}
 */
function problemOptions(rankings) {
  const names = varyingNames(rankings.map(({ problem }) => problem.params));
  return rankings
    .map(
      ({ problem }) =>
        /** @type {Option} */ ([
          problem.problem_key,
          settings(problem.params, names) || problem.workload,
        ]),
    )
    .sort(([, a], [, b]) => naturally(a, b));
}

/**
 * @param {Ranking[]} rankings
 * @param {Words} query
 */
function isByModel(rankings, { rows }) {
  return rows
    ? rows === "models"
    : rankings.some((ranking) => ranking.device_count > MOST_DEVICE_ROWS);
}

/**
 * @param {Ranking | undefined} chosen
 * @param {Ranking[] | undefined} siblings the problems of its workload
 * @param {Words} query
 * @param {Child} workloadMenu
 */
function rankingCard(chosen, siblings, query, workloadMenu) {
  if (!chosen || !siblings) {
    return card(
      "Ranking",
      workloadMenu,
      query.workload || query.problem || query.suite || query.since || query.regime
        ? emptyState("No valid result matches", h("a", { href: "#/compare" }, "Show all results"))
        : emptyState(
            "Nothing to compare yet",
            "Run the same problems on every device:",
            "benchctl submit --suite quick --device all",
          ),
    );
  }
  const { workload, problem_key: key, params, direction } = chosen.problem;
  const byModel = isByModel([chosen], query);
  return card(
    "Ranking",
    [
      workloadMenu,
      siblings.length > 1 &&
        chooser("Problem", problemOptions(siblings), key, (value) => ({
          workload,
          problem: value,
        })),
      chooser("Rows", ROWS, byModel ? "models" : "devices", (value) => ({ rows: value })),
    ],
    h("p", {}, pairChips(params)),
    rankedBars(chosen, byModel),
    note(
      `${direction.includes("LOWER") ? "Shorter" : "Longer"} is better. Each device's best series is shown; `,
      "the whiskers are the 95% interval of its median.",
    ),
  );
}

/**
 * @param {Replies["compare"] | undefined} all
 * @param {Ranking | undefined} chosen
 */
function workloadChooser(all, chosen) {
  const options = optionsOf(all?.rankings.map(({ problem }) => problem.workload) ?? []);
  return (
    options.length > 0 &&
    chooser("Workload", options, chosen?.problem.workload ?? "", (workload) => ({
      workload,
      problem: "",
    }))
  );
}

/**
 * @param {Replies["compare"] | undefined} all
 * @param {Words} query
 */
function heatMapCard(all, query) {
  return (
    all &&
    all.rankings.length > 0 &&
    card(
      "Devices by workloads",
      undefined,
      heatMap(all.rankings, isByModel(all.rankings, query)),
      note(
        "Speed as a share of the best in each column: the geometric mean over the problems that its devices have all run. ",
        all.notes.join(" "),
      ),
    )
  );
}

/** @param {Ranking[]} rankings */
function rankingsCsv(rankings) {
  const rows = rankings.flatMap(({ problem, contenders }) =>
    contenders.map((contender, place) => ({ ...problem, ...contender, rank: place + 1 })),
  );
  return toCsv(rows, {
    workload: (row) => row.workload,
    params: (row) => settings(row.params),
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
    verdict: (row) => word(row.verdict ?? ""),
  });
}

/**
 * Comparing everything takes long in a large lab, so the bars come first, from narrow queries.
 * @param {Page} page
 */
function comparisonsOf(page) {
  const scope = () => ({
    suite: page.route.query.suite,
    since: page.route.query.since,
    regime: page.route.query.regime || "burst",
  });
  /** @param {Query} narrowing */
  const compare = (narrowing) => page.replies.stored("compare", { ...scope(), ...narrowing });
  /** @param {string | undefined} workload */
  const problemsOf = async (workload) =>
    workload ? (await compare({ workload, limit: 1 })).rankings : undefined;
  async function latestWorkload() {
    const { results } = await page.replies.stored("results", {
      ...scope(),
      status: "ok",
      page_size: 1,
    });
    return results.at(0)?.workload;
  }
  async function usualProblem() {
    const problems = await problemsOf(page.route.query.workload || (await latestWorkload()));
    return problems?.length ? mostContested(problems).problem.problem_key : undefined;
  }
  async function chosen() {
    const key = page.route.query.problem || (await usualProblem());
    return key === undefined ? undefined : (await compare({ problem_key: key })).rankings.at(0);
  }
  const siblings = async () => problemsOf((await chosen())?.problem.workload);
  const everything = () =>
    siblings().then(
      () => compare({}),
      () => undefined,
    );
  return { compare, chosen, siblings, everything };
}

/** @param {Page} page */
export function compareView(page) {
  const { compare, chosen, siblings, everything } = comparisonsOf(page);
  /**
   * @param {Replies["jobs"] | undefined} recent
   * @param {Words} query
   */
  const header = (recent, { suite = "", since = "", regime = "" }) =>
    heading(
      "Compare",
      "The same problem on every device",
      chooser(
        "Suite",
        [["", "Any"], ...optionsOf(recent?.jobs.map(({ spec }) => spec.suite) ?? [])],
        suite,
        (value) => ({ suite: value }),
      ),
      chooser("Regime", REGIMES, regime, (value) => ({ regime: value })),
      chooser("Period", PERIODS, since, (value) => ({ since: value })),
      csvButton(page, "compare", async () => rankingsCsv((await compare({})).rankings)),
    );
  const workloadMenu = page.region(() => [everything(), chosen()], workloadChooser, {
    quiet: true,
  });
  return [
    page.region(
      () => [page.replies.stored("jobs").catch(() => undefined), page.route.query],
      header,
      { quiet: true },
    ),
    page.region(() => [chosen(), siblings(), page.route.query, workloadMenu], rankingCard),
    page.region(() => [everything(), page.route.query], heatMapCard),
  ];
}
