// How the rate went from one value of a tag to the next, such as from commit to commit.

import { tagHistoryChart } from "../charts/history.js";
import { onAllNodes } from "../core/command.js";
import { toCsv } from "../core/csv.js";
import { count, ifKnown, quantity, signedPercent, word } from "../core/format.js";
import { linkTo, linkWith } from "../core/route.js";
import { caseNames, spaced } from "../core/words.js";
import { chooser, csvButton, optionsOf } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import {
  ago,
  badge,
  card,
  emptyState,
  environmentChanges,
  heading,
  note,
  placeOf,
} from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {{key: string, name: string, history: TagHistory}} Named */

// Entries of the environment that do as well as a tag.
const CIRCUMSTANCES = ["benchd_version", "driver_version", "kernel"];
const MOST_POINTS = 2000;
const TAGGED_RUN = "benchctl submit nbody --repeat 5 --tag commit=$(git rev-parse --short HEAD)";

/**
 * @param {TagHistory[]} histories
 * @returns {Named[]}
 */
function named(histories) {
  const names = caseNames(histories);
  return histories.map((history, index) => {
    const { problem, device, backend, platform, variant, execution_params: params } = history;
    const parts = [
      problem.problem_key,
      word(problem.regime ?? ""),
      device.id,
      backend,
      platform,
      variant,
    ];
    return {
      key: [...parts, ...Object.entries(params).sort().flat()].join("."),
      name: `${names[index]} on ${placeOf(history)}`,
      history,
    };
  });
}

/** @param {TagPoint} point */
function stepBadge({ verdict }) {
  return word(verdict) !== "unspecified" && badge(verdict);
}

/** @param {TagPoint} point */
function stepChange({ ratio }) {
  return ifKnown(ratio, (value) => signedPercent(value - 1));
}

/**
 * @param {Named} chosen
 * @param {string} tag
 */
function historyCard({ name, history }, tag) {
  const { points, point_count: all, problem } = history;
  return card(
    "History",
    note(name),
    tagHistoryChart(name, history, spaced(tag)),
    h(
      "div.capped",
      {},
      table(points.toReversed(), [
        {
          title: spaced(tag),
          cell: (at) => h("a", { href: linkTo("result", at.result_id) }, at.label),
        },
        { title: "First run", cell: (at) => ago(at.started_at), kind: "minor" },
        {
          title: "Median",
          cell: (at) => ifKnown(at.value, (rate) => quantity(rate, problem.unit)),
          kind: "number",
        },
        { title: "Runs", cell: (at) => at.run_count, kind: "number.minor" },
        {
          title: "Invalid or failed",
          cell: (at) => at.invalid_count || undefined,
          kind: "number.minor",
        },
        { title: "Change", cell: stepChange, kind: "number" },
        { title: "Verdict", cell: stepBadge },
        { title: "What else differed", cell: environmentChanges, kind: "minor" },
      ]),
    ),
    points.length < all && note(`These are the last ${points.length} of ${count(all, "value")}.`),
  );
}

/**
 * @param {Named[]} all
 * @param {Named} [chosen]
 */
function casesCard(all, chosen) {
  /** @param {Named} one */
  const last = ({ history: { points } }) => points[points.length - 1];
  return card(
    "Cases",
    note("Each with its last step; choose one to see it above"),
    h(
      "div.capped",
      {},
      table(
        all,
        [
          {
            title: "Case",
            cell: ({ key, name }) => h("a", { href: linkWith({ case: key }) }, name),
          },
          { title: "Last", cell: (one) => last(one).label, kind: "minor" },
          { title: "Change", cell: (one) => stepChange(last(one)), kind: "number" },
          { title: "Verdict", cell: (one) => stepBadge(last(one)) },
        ],
        (one) => one === chosen,
      ),
    ),
  );
}

/** @param {Named[]} all */
function historiesCsv(all) {
  const rows = all.flatMap(({ name, history }) =>
    history.points.map((point) => ({ name, history, ...point })),
  );
  return toCsv(rows, {
    case: (row) => row.name,
    label: (row) => row.label,
    started_at: (row) => row.started_at,
    metric: (row) => row.history.problem.metric,
    value: (row) => row.value,
    ci95_low: (row) => row.ci95_low,
    ci95_high: (row) => row.ci95_high,
    run_count: (row) => row.run_count,
    invalid_count: (row) => row.invalid_count,
    ratio: (row) => row.ratio,
    verdict: (row) => (word(row.verdict) === "unspecified" ? "" : word(row.verdict)),
  });
}

/**
 * The one that the URL names; else one that has just gone wrong; else the first.
 * @param {Named[]} all
 * @param {string | undefined} wanted
 */
function chosenCase(all, wanted) {
  if (wanted) {
    return all.find(({ key }) => key === wanted);
  }
  return (
    all.find(({ history }) =>
      ["slower", "faulty"].includes(word(history.points.at(-1)?.verdict ?? "")),
    ) ?? all.at(0)
  );
}

/**
 * @param {Page} page
 * @param {Replies["history"] | undefined} found
 * @param {string} by
 * @param {Page["route"]} route
 * @param {string} first the command for a first run
 */
function body(page, found, by, route, first) {
  const all = named(found?.histories ?? []);
  if (!found || all.length === 0) {
    return card(
      "History",
      undefined,
      emptyState("No such result has a tag to go by", "Tag each run:", first),
    );
  }
  const chosen = chosenCase(all, route.query.case);
  if (chosen) {
    page.pin(route, { by, case: chosen.key });
  }
  return [
    chosen
      ? historyCard(chosen, by)
      : card("History", undefined, emptyState("That case is not among these", "Choose one below.")),
    all.some((one) => one !== chosen) && casesCard(all, chosen),
    found.notes.map((text) => note(text)),
  ];
}

/** @param {Page} page */
export function tagHistoryView(page) {
  const contents = () => page.replies.stored("contents");
  async function tag() {
    const { tags } = await contents();
    return page.route.query.by || (tags.includes("commit") ? "commit" : (tags.at(0) ?? ""));
  }
  /** @param {number} [limit] */
  async function reply(limit) {
    const by = await tag();
    return by
      ? page.replies.stored("history", { by, workload: page.route.query.workload, limit })
      : undefined;
  }
  /** @type {(listed: Replies["contents"], by: string, query: Words) => Child} */
  const header = ({ tags, workloads }, by, { workload = "" }) =>
    heading(
      "History",
      "The rate for each value of a tag, such as a commit",
      chooser(
        "By",
        [...new Set([...tags, ...CIRCUMSTANCES])].map((name) => [
          name,
          tags.includes(name) ? name : spaced(name),
        ]),
        by,
        (value) => ({ by: value }),
      ),
      chooser("Workload", [["", "Any"], ...optionsOf(workloads)], workload, (value) => ({
        workload: value,
        case: "",
      })),
      csvButton(page, "history", async () =>
        historiesCsv(named((await reply(MOST_POINTS))?.histories ?? [])),
      ),
    );
  const command = async () => onAllNodes(TAGGED_RUN, (await page.replies.live("nodes")).nodes);
  return [
    page.region(() => [contents(), tag(), page.route.query], header, { quiet: true }),
    page.region(
      () => [reply(), tag(), page.route, command()],
      (...inputs) => body(page, ...inputs),
    ),
  ];
}
