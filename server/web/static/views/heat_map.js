// Devices by workloads. A cell is a device's speed as a share of the best in its column.

import { count, percent } from "../core/format.js";
import { geometricMean, groupBy, sum, uniqueBy } from "../core/lists.js";
import { linkWith } from "../core/route.js";
import { h } from "../ui/dom.js";
import { badge, deviceLink } from "../ui/parts.js";

/** @typedef {{workload: string, problemCount: number, shares: Map<string, number>}} HeatColumn */

/** @param {Ranking[]} rankings */
export function mostContested(rankings) {
  return rankings.reduce((most, next) => (next.device_count > most.device_count ? next : most));
}

/**
 * Takes the devices of the problem that most have run, and the problems that all of those have
 * run: a device gains nothing from a problem that it had to itself.
 * @param {string} workload
 * @param {Ranking[]} rankings
 * @returns {HeatColumn}
 */
function heatColumn(workload, rankings) {
  const ids = mostContested(rankings).contenders.map(({ device }) => device.id);
  const shared = rankings
    .map(({ contenders }) => new Map(contenders.map(({ device, ratio }) => [device.id, ratio])))
    .filter((ratios) => ids.every((id) => ratios.has(id)));
  const means = ids.map((id) => geometricMean(shared.map((ratios) => ratios.get(id) ?? 0)));
  const best = Math.max(...means);
  return {
    workload,
    problemCount: shared.length,
    shares: new Map(ids.map((id, index) => [id, means[index] / best])),
  };
}

/** @param {string} workload */
function rankWorkload(workload) {
  location.hash = linkWith({ workload, problem: "" });
  scrollTo(0, 0);
}

/** @param {number | undefined} share */
function heatCell(share) {
  if (share === undefined) {
    return h("td.heat.absent", { title: "It has not run the problems that the others share" }, "–");
  }
  // A mixed lab spans orders of magnitude, which a linear scale would show as blank.
  const heat = Math.sqrt(share);
  return h(`td.heat.${heat > 0.72 ? "strong" : ""}`, { "--heat": heat }, percent(share));
}

/**
 * @param {Ranking[]} rankings
 * @param {boolean} byModel whether to show only the best device of each model
 */
export function heatMap(rankings, byModel) {
  const columns = Array.from(
    groupBy(rankings, ({ problem }) => problem.workload),
    ([name, group]) => heatColumn(name, group),
  ).sort((a, b) => a.workload.localeCompare(b.workload));
  /** @param {Contender} owner */
  const merit = ({ device }) => sum(columns.map(({ shares }) => shares.get(device.id) ?? 0));
  const everyone = uniqueBy(
    rankings.flatMap(({ contenders }) => contenders),
    ({ device }) => device.id,
  ).sort((a, b) => merit(b) - merit(a));
  const owners = byModel ? uniqueBy(everyone, ({ device }) => device.model) : everyone;
  /** @param {HeatColumn} column */
  const title = ({ workload, problemCount }) =>
    h(
      "th",
      { scope: "col" },
      h("button.link", { type: "button", click: () => rankWorkload(workload) }, workload),
      h("small", {}, count(problemCount, "problem")),
    );
  /** @param {Contender} owner */
  const row = (owner) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        deviceLink(owner),
        owner.needs_attention && badge(owner.verdict ?? ""),
      ),
      columns.map(({ shares }) => heatCell(shares.get(owner.device.id))),
    );
  const head = h("tr", {}, h("th", { scope: "col" }, "Device"), columns.map(title));
  return h(
    "div.scroll",
    {},
    h("table.heat-map", {}, h("thead", {}, head), h("tbody", {}, owners.map(row))),
  );
}
