// What Compare and Variants share: choosing a workload, and one of its problems.

import { count } from "../core/format.js";
import { distinguisher } from "../core/words.js";
import { byText, chooser, optionsOf } from "../ui/controls.js";
import { note } from "../ui/parts.js";

/** @typedef {import("../core/page.js").Page} Page */

/**
 * The filters of the URL, for the API.
 * @param {Page} page
 */
export function scopeOf({ route: { query } }) {
  return { suite: query.suite, since: query.since, regime: query.regime || "burst" };
}

/**
 * @param {Page} page
 * @param {Query} [narrowing]
 */
export async function latestResult(page, narrowing) {
  const query = { ...scopeOf(page), ...narrowing, status: "ok", page_size: 1 };
  return (await page.replies.stored("results", query)).results.at(0);
}

/**
 * @param {Replies["contents"]} contents
 * @param {string} chosen
 * @param {Query} [alsoChanges]
 */
export function workloadChooser({ workloads }, chosen, alsoChanges) {
  return (
    workloads.length > 0 &&
    chooser("Workload", optionsOf(workloads), chosen, (workload) => ({
      workload,
      problem: "",
      ...alsoChanges,
    }))
  );
}

/**
 * @param {Ranking[]} rankings of one workload
 * @returns {(problem: Problem) => string}
 */
export function problemNamer(rankings) {
  const tell = distinguisher(rankings.map(({ problem }) => problem));
  return (problem) => tell(problem) || problem.workload;
}

/**
 * @param {Ranking[]} rankings of one workload
 * @param {Problem} chosen
 */
export function problemChooser(rankings, chosen) {
  const nameOf = problemNamer(rankings);
  const problems = rankings.map(({ problem }) => problem);
  const isListed = problems.some(({ problem_key: key }) => key === chosen.problem_key);
  return (
    problems.length > 1 &&
    chooser(
      "Problem",
      byText(
        (isListed ? problems : [...problems, chosen]).map((one) => [one.problem_key, nameOf(one)]),
      ),
      chosen.problem_key,
      (problem) => ({ workload: chosen.workload, problem }),
    )
  );
}

/** @param {Replies["compare"]} reply */
export function noteIfCut({ rankings, ranking_count: all }) {
  return (
    rankings.length < all &&
    note(`Only ${rankings.length} of ${count(all, "problem")} are here. Choose a shorter period.`)
  );
}
