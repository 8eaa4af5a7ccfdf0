// The list of jobs, newest first.

import { onAllNodes } from "../core/command.js";
import { linkWith } from "../core/route.js";
import { chooser, listCsvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card, emptyState, heading } from "../ui/parts.js";
import { jobTable } from "./job_table.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled", "interrupted"];

/**
 * @param {import("../core/page.js").Page} page
 * @param {Replies["jobs"]} reply
 * @param {Replies["nodes"]} fleet
 */
function jobList(page, { jobs, next_page_token: older }, fleet) {
  const { state = "", node = "", from = "" } = page.route.query;
  const nodeNames = fleet.nodes.map(({ name }) => name);
  /** @type {(label: string, name: string, values: string[], chosen: string) => Child} */
  const filter = (label, name, values, chosen) =>
    chooser(
      label,
      ["", ...values].map((value) => [value, value || "Any"]),
      chosen,
      (value) => ({ [name]: value, from: "" }),
    );
  const empty =
    state || node || from
      ? emptyState("No job matches", h("a", { href: "#/jobs" }, "Show all jobs"))
      : emptyState(
          "No jobs yet",
          "Run the first one:",
          onAllNodes("benchctl submit nbody", fleet.nodes),
        );
  return [
    heading(
      "Jobs",
      "All that was submitted, newest first",
      filter("State", "state", STATES, state),
      filter("Node", "node", nodeNames, node),
      listCsvButton(page, "jobs", "jobs", { state, node }),
    ),
    card(
      from ? "Older jobs" : "Latest jobs",
      [
        from && h("a", { href: linkWith({ from: "" }) }, "Newest"),
        older && h("a", { href: linkWith({ from: older }) }, "Older"),
      ],
      jobs.length > 0 ? jobTable(jobs) : empty,
    ),
  ];
}

/** @param {import("../core/page.js").Page} page */
export function jobsView(page) {
  return page.region(
    () => {
      const { state, node, from } = page.route.query;
      return [
        page.replies.live("jobs", { state, node, page_token: from, page_size: 50 }),
        page.replies.live("nodes"),
      ];
    },
    (reply, fleet) => jobList(page, reply, fleet),
  );
}
