// One job: its progress while it runs, then its results and the command that repeats it.

import { MOST_LINES, linesOf, scalingChart, sweptParameters } from "../charts/scaling.js";
import { isOfAcceptance, repeatCommand } from "../core/command.js";
import { count, shortId, word } from "../core/format.js";
import { groupBy } from "../core/lists.js";
import { MOST_ROWS } from "../core/replies.js";
import { linkTo, linkWith } from "../core/route.js";
import { codeName, distinguisher } from "../core/words.js";
import { chooser, copyable, listCsvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ago, badge, card, emptyState, heading, note, pairChips, placeOf } from "../ui/parts.js";
import { liveCard } from "./job_live.js";
import { duration, isActive } from "./job_table.js";
import { resultDetails } from "./result_details.js";
import { resultTable } from "./result_table.js";

/** @typedef {import("../core/page.js").Page} Page */

/**
 * @param {Page} page
 * @param {Job} job
 */
function header(page, job) {
  const took = duration(job);
  return [
    heading(
      `${job.workload} ${shortId(job.id)}`,
      [
        badge(job.state),
        " ",
        h("a", { href: linkTo("device", job.device.id) }, `${job.device.model}, ${placeOf(job)}`),
        ` · submitted by ${job.submitted_by} `,
        ago(job.submitted_at),
        job.spec.suite && ` · in the suite ${job.spec.suite}`,
        took && ` · took ${took}`,
        " ",
        pairChips(job.spec.tags),
      ],
      listCsvButton(page, `job-${shortId(job.id)}`, "results", {
        job_id: job.id,
        oldest_first: true,
      }),
    ),
    job.error && h("p.alert.bad", {}, badge(job.state), " ", job.error),
  ];
}

/**
 * @param {Result[]} results
 * @param {string | undefined} wanted
 */
function scalingCard(results, wanted) {
  const measured = results.filter((result) => result.headline);
  const swept = sweptParameters(measured);
  const over = swept.find((name) => name === wanted) ?? swept.at(0);
  if (over === undefined) {
    return undefined;
  }
  const lineCount = linesOf(measured, over).length;
  return card(
    "Scaling",
    swept.length > 1 &&
      chooser(
        "Over",
        swept.map((name) => [name, name]),
        over,
        (value) => ({ over: value }),
      ),
    Array.from(groupBy(measured, (result) => result.headline?.unit ?? "").values(), (ofOneUnit) =>
      scalingChart(ofOneUnit, over),
    ),
    lineCount > MOST_LINES && note(`The first ${MOST_LINES} of ${lineCount} lines.`),
  );
}

/**
 * What went wrong, if anything did.
 * @param {Result[]} results
 * @param {string | undefined} wanted
 */
function chosenResult(results, wanted) {
  return (
    results.find(({ id }) => id === wanted) ??
    results.find(({ words }) => word(words.trust) === "bad") ??
    results.at(0)
  );
}

/**
 * @param {Result[]} results
 * @param {string | undefined} wanted
 */
function resultsCard(results, wanted) {
  if (results.length === 0) {
    return card(
      "Results",
      undefined,
      emptyState("It has no results", "It ended before its first case did."),
    );
  }
  return (
    results.length > 1 &&
    card(
      "Results",
      note(
        results.length >= MOST_ROWS && "The first ",
        `${count(results.length, "case")}; choose one to see it below`,
      ),
      h(
        "div.capped",
        {},
        resultTable(
          results,
          ({ id }) => linkWith({ result: id }),
          chosenResult(results, wanted)?.id,
        ),
      ),
    )
  );
}

/**
 * @param {Result[]} results
 * @param {Result} result
 */
function details(results, result) {
  return [
    h(
      "header.heading",
      {},
      h("h2.section", {}, `${codeName(result)} ${distinguisher(results)(result)}`),
      h("a", { href: linkTo("result", result.id) }, "This result's page"),
    ),
    resultDetails(result),
  ];
}

/**
 * @param {Replies["jobs/"]} reply
 * @param {string} node
 */
function footer({ job, log }, node) {
  return card(
    "Run it again",
    undefined,
    copyable(repeatCommand(job, node)),
    isOfAcceptance(job.spec) &&
      note(
        "This runs it apart from its acceptance test, which benchctl accept repeats as a whole.",
      ),
    log &&
      h(
        "details",
        {},
        h("summary", {}, "What its workers printed"),
        h("pre", { tabindex: 0 }, log),
      ),
  );
}

/** @param {Page} page */
export function jobView(page) {
  const { replies } = page;
  const reply = () => replies.live("jobs/", { include_log: true }, page.route.id);
  const job = async () => (await reply()).job;
  async function node() {
    const [{ node: name, node_id: id }, { nodes }] = await Promise.all([
      job(),
      replies.live("nodes"),
    ]);
    const now = nodes.find((known) => known.id === id)?.name ?? name;
    return nodes.filter((known) => known.name === now).length > 1 ? id : now;
  }
  // Undefined while the job is active, and while the heading tells why there is no job.
  const results = () =>
    job().then(
      (found) =>
        isActive(found)
          ? undefined
          : replies.all("results", { job_id: found.id, oldest_first: true, with_words: true }),
      () => undefined,
    );
  const chosen = async () => {
    const id = chosenResult((await results()) ?? [], page.route.query.result)?.id;
    return id === undefined ? undefined : replies.stored("results/", { with_words: true }, id);
  };
  /** @type {HTMLElement | undefined} */
  let live;
  return [
    page.region(
      () => [job()],
      (found) => header(page, found),
    ),
    page.region(
      () => [job()],
      (found) => isActive(found) && (live ??= liveCard(page, found)),
      { quiet: true },
    ),
    page.region(
      () => [results(), page.route.query.over],
      (all, over) => all && scalingCard(all, over),
      { quiet: true },
    ),
    page.region(
      () => [results(), page.route.query.result],
      (all, wanted) => all && resultsCard(all, wanted),
    ),
    page.region(
      () => [results(), chosen()],
      (all, found) => all && found && details(all, found.result),
      { quiet: true },
    ),
    page.region(() => [reply(), node()], footer, { quiet: true }),
  ];
}
