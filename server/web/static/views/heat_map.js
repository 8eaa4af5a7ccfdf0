// Devices by workloads, or variants by problems. A cell is a speed as a share of the best in its column.

import { count, percent } from "../core/format.js";
import { geometricMean, groupBy, sum, uniqueBy } from "../core/lists.js";
import { linkWith } from "../core/route.js";
import { h } from "../ui/dom.js";
import { deviceLink } from "../ui/parts.js";
import { figure } from "../ui/picture.js";
import { contenderVerdict } from "./ranking.js";

/** @typedef {{title: string, remark?: string, choice: Query, shares: Map<string, number>}} HeatColumn */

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
    title: workload,
    remark: count(shared.length, "problem"),
    choice: { workload, problem: "" },
    shares: new Map(ids.map((id, index) => [id, means[index] / best])),
  };
}

/** @param {Query} choice */
function choose(choice) {
  location.hash = linkWith(choice);
  scrollTo(0, 0);
}

/** @param {number | undefined} share */
function heatCell(share) {
  if (share === undefined) {
    return h("td.heat.absent", { title: "It has no valid run of what the others ran" }, "–");
  }
  // A mixed lab spans orders of magnitude, which a linear scale would show as blank.
  const heat = Math.sqrt(share);
  return h(`td.heat.${heat > 0.72 ? "strong" : ""}`, { "--heat": heat }, percent(share));
}

/**
 * @param {HeatColumn[]} columns
 * @param {string} key
 */
function meritOf(columns, key) {
  return sum(columns.map(({ shares }) => shares.get(key) ?? 0));
}

/**
 * @param {string} description
 * @param {string} corner
 * @param {HeatColumn[]} columns
 * @param {{key: string, head: Child}[]} rows
 */
export function heatMap(description, corner, columns, rows) {
  const titles = columns.map(({ title, remark, choice }) =>
    h(
      "th",
      { scope: "col" },
      h("button.link", { type: "button", click: () => choose(choice) }, title),
      h("small", {}, remark),
    ),
  );
  const body = rows
    .toSorted((a, b) => meritOf(columns, b.key) - meritOf(columns, a.key))
    .map(({ key, head }) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, head),
        columns.map(({ shares }) => heatCell(shares.get(key))),
      ),
    );
  const head = h("tr", {}, h("th", { scope: "col" }, corner), titles);
  return figure(
    description,
    h("div.scroll", {}, h("table.heat-map", {}, h("thead", {}, head), h("tbody", {}, body))),
  );
}

/**
 * @param {Ranking[]} rankings
 * @param {boolean} byModel whether to show only the best device of each model
 * @param {string} lostNodes
 */
export function deviceHeatMap(rankings, byModel, lostNodes) {
  const columns = Array.from(
    groupBy(rankings, ({ problem }) => problem.workload),
    ([name, group]) => heatColumn(name, group),
  ).sort((a, b) => a.title.localeCompare(b.title));
  // Each device by its newest run, which tells whether its verdict is recent.
  const everyone = uniqueBy(
    rankings
      .flatMap(({ contenders }) => contenders)
      .sort((a, b) => Date.parse(b.last_run_at) - Date.parse(a.last_run_at)),
    ({ device }) => device.id,
  ).sort((a, b) => meritOf(columns, b.device.id) - meritOf(columns, a.device.id));
  const rows = (byModel ? uniqueBy(everyone, ({ device }) => device.model) : everyone).map(
    (owner) => ({
      key: owner.device.id,
      head: [deviceLink(owner), contenderVerdict(owner, lostNodes)],
    }),
  );
  return heatMap("Devices by workloads: speed as a share of the best", "Device", columns, rows);
}
