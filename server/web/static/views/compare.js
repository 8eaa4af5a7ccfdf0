// Which device is fastest: on one problem, and over all workloads.

import { onAllNodes } from "../core/command.js";
import { count, isLost, regimeChoice } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { settings } from "../core/words.js";
import { PERIODS, REGIMES, chooser, csvButton, optionsOf } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card, chips, emptyState, heading, note } from "../ui/parts.js";
import { deviceHeatMap, mostContested } from "./heat_map.js";
import {
  latestResult,
  noteIfCut,
  problemChooser,
  scopeOf,
  workloadChooser,
} from "./problem_choice.js";
import { deviceBars, isOutOfOrder, rankingsCsv } from "./ranking.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {import("../ui/controls.js").Option} Option */

const MOST_DEVICE_ROWS = 16;
/** @type {Option[]} */
const ROWS = [
  ["devices", "Every device"],
  ["models", "The best of each model"],
];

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
 * @param {Replies["contents"]} contents
 * @param {Words} query
 * @param {string} command
 */
function nothingToRank(contents, query, command) {
  return card(
    "Ranking",
    workloadChooser(contents, query.workload ?? ""),
    query.workload || query.problem || query.suite || query.since || query.regime
      ? emptyState("No valid result matches", h("a", { href: "#/compare" }, "Show all results"))
      : emptyState("Nothing to compare yet", "Run the same problems on every device:", command),
  );
}

/**
 * @param {Ranking} chosen
 * @param {Replies["compare"]} siblings the problems of its workload
 * @param {Replies["contents"]} contents
 * @param {Words} query
 * @param {string} lostNodes
 */
function rankingCard(chosen, siblings, contents, query, lostNodes) {
  const { problem, contenders, device_count: deviceCount } = chosen;
  const byModel = isByModel([chosen], query);
  const variants = {
    workload: problem.workload,
    problem: problem.problem_key,
    regime: regimeChoice(problem),
    device: contenders[0].device.id,
  };
  return card(
    "Ranking",
    [
      workloadChooser(contents, problem.workload),
      problemChooser(siblings.rankings, problem),
      chooser("Rows", ROWS, byModel ? "models" : "devices", (value) => ({ rows: value })),
    ],
    h("p", {}, chips(settings(problem))),
    deviceBars(chosen, byModel, lostNodes),
    note(
      `${problem.direction.includes("LOWER") ? "Shorter" : "Longer"} is better. Each device's best `,
      h("a", { href: linkTo("variants", "", variants) }, "variant"),
      " is shown; the whiskers are the 95% interval of its median. ",
      isOutOfOrder(contenders) && "Faulty and missing devices come last. ",
      contenders.length < deviceCount &&
        `These are the first ${contenders.length} of ${count(deviceCount, "device")}.`,
    ),
    noteIfCut(siblings),
  );
}

/**
 * @param {Replies["compare"] | undefined} all
 * @param {Words} query
 * @param {string} lostNodes
 */
function heatMapCard(all, query, lostNodes) {
  return (
    all &&
    all.rankings.length > 0 &&
    card(
      "Devices by workloads",
      undefined,
      deviceHeatMap(all.rankings, isByModel(all.rankings, query), lostNodes),
      note(
        "Speed as a share of the best in each column: the geometric mean over the problems that its devices have all run. ",
        all.notes.join(" "),
      ),
      noteIfCut(all),
    )
  );
}

/**
 * Every device on every problem, however many replies that takes.
 * @param {Page} page
 */
async function wholeCsv(page) {
  const scope = scopeOf(page);
  const whole = [];
  for (const ranking of (await page.replies.rankings(scope, Infinity)).rankings) {
    const alone = { ...scope, problem_key: ranking.problem.problem_key };
    const isCut = ranking.contenders.length < ranking.device_count;
    whole.push(...(isCut ? (await page.replies.stored("compare", alone)).rankings : [ranking]));
  }
  return rankingsCsv(whole);
}

/**
 * Comparing everything takes long in a large lab, so the bars come first, from narrow queries.
 * @param {Page} page
 */
function comparisonsOf(page) {
  const { replies } = page;
  /** @param {string | undefined} workload */
  const problemsOf = async (workload) =>
    workload ? replies.rankings({ ...scopeOf(page), workload, limit: 1 }) : undefined;
  async function usualProblem() {
    const workload = page.route.query.workload || (await latestResult(page))?.workload;
    const { rankings = [] } = (await problemsOf(workload)) ?? {};
    return rankings.length > 0 ? mostContested(rankings).problem.problem_key : undefined;
  }
  async function chosen() {
    const { route } = page;
    const key = route.query.problem || (await usualProblem());
    if (key === undefined) {
      return undefined;
    }
    const ranking = (
      await replies.stored("compare", { ...scopeOf(page), problem_key: key })
    ).rankings.at(0);
    if (ranking) {
      page.pin(route, { workload: ranking.problem.workload, problem: key });
    }
    return ranking;
  }
  const siblings = async () => problemsOf((await chosen())?.problem.workload);
  const everything = () =>
    siblings().then(
      () => replies.rankings(scopeOf(page)),
      () => undefined,
    );
  return { chosen, siblings, everything };
}

/** @param {Page} page */
export function compareView(page) {
  const { replies } = page;
  const { chosen, siblings, everything } = comparisonsOf(page);
  // These two are texts, so that a node's every change does not redraw the page.
  const nodes = async () => (await replies.live("nodes")).nodes;
  const lostNodes = async () =>
    String((await nodes().catch(() => [])).filter(isLost).map(({ id }) => id));
  const command = async () => onAllNodes("benchctl submit --suite quick", await nodes());
  /**
   * @param {Replies["contents"] | undefined} contents
   * @param {Words} query
   */
  const header = (contents, { suite = "", since = "", regime = "" }) =>
    heading(
      "Compare",
      "The same problem on every device",
      chooser("Suite", [["", "Any"], ...optionsOf(contents?.suites ?? [])], suite, (value) => ({
        suite: value,
        ...(value && { workload: "", problem: "" }),
      })),
      chooser("Regime", REGIMES, regime, (value) => ({ regime: value, workload: "", problem: "" })),
      chooser("Period", PERIODS, since, (value) => ({ since: value })),
      csvButton(page, "compare", () => wholeCsv(page)),
    );
  const workloads = () => replies.stored("contents", { ...scopeOf(page), status: "ok" });
  return [
    page.region(
      () => [replies.stored("contents").catch(() => undefined), page.route.query],
      header,
      { quiet: true },
    ),
    page.region(
      () => [chosen(), siblings(), workloads(), page.route.query, lostNodes(), command()],
      (ranking, problems, contents, query, lost, first) =>
        ranking && problems
          ? rankingCard(ranking, problems, contents, query, lost)
          : nothingToRank(contents, query, first),
    ),
    page.region(() => [everything(), page.route.query, lostNodes()], heatMapCard),
  ];
}
