// The whole lab at a glance, with what needs attention first.

import { toCsv } from "../core/csv.js";
import { count, ifKnown, isInContact, signedPercent, word } from "../core/format.js";
import { sum } from "../core/lists.js";
import { linkTo } from "../core/route.js";
import { csvButton } from "../ui/controls.js";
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
  tile,
  toneOf,
} from "../ui/parts.js";
import { holdersOf, nodeOverview } from "./fleet_nodes.js";
import { jobTable } from "./job_table.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {{state: string, subject: Child, reason: Child, change?: number, since?: string}} Concern */

const MOST_ACTIVE_JOBS = 12;
const RECENT_JOBS = 6;

/**
 * @param {{node: string, device: DeviceRef}} owner
 */
function deviceSubject(owner) {
  return h(
    "a",
    { href: linkTo("device", owner.device.id) },
    placeOf(owner),
    " ",
    h("small", {}, owner.device.model),
  );
}

/**
 * The gravest first: lost nodes, verdicts, devices that cannot be used, and warnings.
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 * @returns {Concern[]}
 */
function concernsOf(nodes, verdicts) {
  const findings = verdicts.filter((verdict) => verdict.needs_attention);
  /** @param {Device} device */
  const isUnreported = ({ id }) => !findings.some(({ device }) => device.id === id);
  const online = nodes.filter(isInContact);
  const unusable = online
    .flatMap((node) => node.devices)
    .filter((device) => word(device.state) === "unavailable" && isUnreported(device));
  const vanished = nodes
    .flatMap((node) => node.missing_devices)
    .filter(({ device }) => isUnreported(device));
  return [
    ...nodes
      .filter((node) => !online.includes(node) && word(node.state) !== "pushed")
      .map((node) => ({
        state: node.state,
        subject: node.name,
        reason: node.error,
        since: node.last_contact,
      })),
    ...findings.map((found) => ({
      state: found.verdict,
      subject: deviceSubject(found),
      reason: [found.reason, " ", environmentChanges(found)],
      change: found.change,
      since: found.began_at,
    })),
    ...vanished.map(({ device, since }) => ({
      state: "missing",
      subject: deviceSubject({ node: device.node, device }),
      reason: "Its node no longer lists it.",
      since,
    })),
    ...unusable.map((device) => ({
      state: device.state,
      subject: deviceSubject({ node: device.node, device }),
      reason: device.unavailable_reason,
    })),
    ...nodes.flatMap((node) =>
      node.warnings.map((reason) => ({ state: "warning", subject: node.name, reason })),
    ),
  ];
}

/** @param {Concern[]} concerns */
function attention(concerns) {
  return (
    concerns.length > 0 &&
    card(
      "Needs attention",
      undefined,
      h(
        "ul.concerns",
        {},
        concerns.map(({ state, subject, reason, change, since }) =>
          h(
            "li",
            {},
            badge(state),
            h("div", {}, h("strong", {}, subject), h("p", {}, reason)),
            h(
              "div.number",
              {},
              h(`strong.${toneOf(state)}`, {}, ifKnown(change, signedPercent)),
              note(ago(since)),
            ),
          ),
        ),
      ),
    )
  );
}

/**
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 */
function summary(nodes, verdicts) {
  const concerns = concernsOf(nodes, verdicts).length;
  const online = nodes.filter(isInContact);
  const linked = nodes.filter((node) => word(node.state) !== "pushed");
  const devices = holdersOf(nodes, verdicts).flatMap((holder) => holder.devices);
  const gpus = devices.filter(({ name }) => name !== "cpu").length;
  const judged = verdicts.filter(({ verdict }) => word(verdict) !== "inconclusive").length;
  const calm =
    judged > 0 ? `${count(judged, "device")} checked` : "too few suite runs to judge devices";
  return h(
    "div.tiles",
    {},
    concerns > 0
      ? tile("Health", count(concerns, "finding"), "listed below, the gravest first", "bad")
      : tile(
          "Health",
          judged > 0 ? "All well" : "No findings",
          calm,
          judged > 0 ? "good" : undefined,
        ),
    tile(
      "Nodes online",
      `${online.length} of ${linked.length}`,
      online.length < linked.length && `${linked.length - online.length} out of reach`,
    ),
    tile(
      "Devices",
      devices.length,
      `${count(gpus, "GPU")}, ${count(devices.length - gpus, "CPU")}`,
    ),
    tile(
      "Jobs running",
      sum(online.map((node) => node.running_jobs)),
      `${sum(online.map((node) => node.queued_jobs))} queued`,
    ),
  );
}

/**
 * @param {Replies["jobs"]} running
 * @param {Replies["jobs"]} queued
 */
function activeJobs(running, queued) {
  const active = [...running.jobs, ...queued.jobs.toReversed()].slice(0, MOST_ACTIVE_JOBS);
  return active.length > 0 && card("Running and queued", undefined, jobTable(active));
}

/** @param {Replies["jobs"]} ended */
function latestJobs({ jobs }) {
  return card(
    "Latest jobs",
    h("a", { href: "#/jobs" }, "All jobs"),
    jobs.length > 0
      ? jobTable(jobs)
      : emptyState(
          "No job has ended yet",
          "Measure every device, and this page fills in:",
          "benchctl submit --suite quick --device all",
        ),
  );
}

/**
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 */
function fleetCsv(nodes, verdicts) {
  const rows = holdersOf(nodes, verdicts).flatMap((node) =>
    (node.devices.length > 0 ? node.devices : [undefined]).map((device) => ({
      node,
      device,
      found: verdicts.find((verdict) => verdict.device.id === device?.id),
    })),
  );
  return toCsv(rows, {
    node: ({ node }) => node.name,
    node_state: ({ node }) => ifKnown(node.state, word),
    device: ({ device }) => device?.name,
    device_id: ({ device }) => device?.id,
    model: ({ device }) => device?.model,
    device_state: ({ device }) => ifKnown(device?.state, word),
    verdict: ({ found }) => ifKnown(found?.verdict, word),
    change: ({ found }) => found?.change,
    reason: ({ found }) => found?.reason,
    last_run_at: ({ found }) => found?.last_run_at,
  });
}

/** @param {Page} page */
export function fleetView(page) {
  const { replies } = page;
  const nodes = async () => (await replies.live("nodes")).nodes;
  const verdicts = async () => (await replies.stored("check")).devices;
  /** @type {(state: string, size: number) => Promise<Replies["jobs"]>} */
  const jobs = (state, size) => replies.live("jobs", { state, page_size: size });
  return [
    heading(
      "Fleet",
      "Every node and device, with what needs attention first",
      csvButton(page, "fleet", async () => fleetCsv(await nodes(), await verdicts())),
    ),
    page.region(
      () => [nodes(), verdicts()],
      (all, found) => [summary(all, found), attention(concernsOf(all, found))],
    ),
    page.region(
      () => [jobs("running", MOST_ACTIVE_JOBS), jobs("queued", MOST_ACTIVE_JOBS)],
      activeJobs,
      { quiet: true },
    ),
    page.region(() => [nodes(), verdicts().catch(() => undefined)], nodeOverview, { quiet: true }),
    page.region(() => [jobs("succeeded,failed,cancelled,interrupted", RECENT_JOBS)], latestJobs),
  ];
}
