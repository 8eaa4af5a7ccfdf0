// Which device is fastest: on one problem, and over all workloads.

import { toCsv } from "../core/csv.js";
import { naturally, settings, varyingNames } from "../core/format.js";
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
 * @param {Ranking[]} catalogue every problem, with its first device only
 * @param {Ranking | undefined} chosen
 * @param {boolean} byModel
 * @param {Words} query
 */
function rankingCard(catalogue, chosen, byModel, query) {
  if (!chosen) {
    const isFiltered = catalogue.length > 0 || query.suite || query.since;
    return card(
      "Ranking",
      undefined,
      isFiltered
        ? emptyState("No valid result matches", h("a", { href: "#/compare" }, "Show all results"))
        : emptyState(
            "Nothing to compare yet",
            "Run the same problems on every device:",
            "benchctl submit --suite quick --device all",
          ),
    );
  }
  const { workload, problem_key: key, params, direction } = chosen.problem;
  const siblings = catalogue.filter(({ problem }) => problem.workload === workload);
  return card(
    "Ranking",
    [
      chooser(
        "Workload",
        optionsOf(catalogue.map(({ problem }) => problem.workload)),
        workload,
        (value) => ({ workload: value, problem: "" }),
      ),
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
 * @param {Replies["compare"] | undefined} reply
 * @param {boolean} byModel
 */
function heatMapCard(reply, byModel) {
  return (
    reply &&
    reply.rankings.length > 0 &&
    card(
      "Devices by workloads",
      undefined,
      heatMap(reply.rankings, byModel),
      note(
        "Speed as a share of the best in each column: the geometric mean over the problems that its devices have all run. ",
        reply.notes.join(" "),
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
  });
}

/** @param {Page} page */
export function compareView(page) {
  /** @param {Query} narrowing */
  function compare(narrowing) {
    const { suite, since } = page.route.query;
    return page.replies.stored("compare", { suite, since, ...narrowing });
  }
  const catalogue = async () => (await compare({ limit: 1 })).rankings;
  async function usualProblem() {
    const { workload } = page.route.query;
    const wanted = (await catalogue()).filter(
      ({ problem }) => !workload || problem.workload === workload,
    );
    return wanted.length > 0 ? mostContested(wanted).problem.problem_key : undefined;
  }
  async function chosen() {
    const key = page.route.query.problem || (await usualProblem());
    return key === undefined ? undefined : (await compare({ problem_key: key })).rankings.at(0);
  }
  async function byModel() {
    const { rows } = page.route.query;
    return rows
      ? rows === "models"
      : (await catalogue()).some((ranking) => ranking.device_count > MOST_DEVICE_ROWS);
  }
  // It is by far the largest reply, so it waits for the bars.
  const everything = () =>
    Promise.all([catalogue(), chosen()]).then(
      () => compare({}),
      () => undefined,
    );

  /**
   * @param {Replies["jobs"] | undefined} recent
   * @param {Words} query
   */
  const header = (recent, { suite = "", since = "" }) =>
    heading(
      "Compare",
      "The same problem on every device",
      chooser(
        "Suite",
        [["", "Any"], ...optionsOf(recent?.jobs.map(({ spec }) => spec.suite) ?? [])],
        suite,
        (value) => ({ suite: value }),
      ),
      chooser("Period", PERIODS, since, (value) => ({ since: value })),
      csvButton(page, "compare", async () => rankingsCsv((await compare({})).rankings)),
    );
  return [
    page.region(
      () => [page.replies.stored("jobs").catch(() => undefined), page.route.query],
      header,
      { quiet: true },
    ),
    page.region(() => [catalogue(), chosen(), byModel(), page.route.query], rankingCard),
    page.region(() => [everything(), byModel().catch(() => false)], heatMapCard),
  ];
}
