// The whole lab at a glance, with what needs attention first.

import { onAllNodes } from "../core/command.js";
import { toCsv } from "../core/csv.js";
import { count, ifKnown, isInContact, isLost, signedPercent, word } from "../core/format.js";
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
import { FRESH_DAYS, isOutOfDate } from "../ui/verdict.js";
import { hasFailed } from "./acceptance.js";
import { holdersOf, nodeOverview } from "./fleet_nodes.js";
import { jobTable } from "./job_table.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {{state: string, subject: Child, reason: Child, change?: number, since?: string}} Concern */

const MOST_ACTIVE_JOBS = 8;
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
    ...nodes.filter(isLost).map((node) => ({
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

/**
 * What is no finding yet, and keeps the lab from being called well.
 * @param {DeviceVerdict[]} verdicts
 * @param {Acceptance[]} tests
 * @returns {Concern[]}
 */
function doubtsOf(verdicts, tests) {
  const calm = verdicts.filter((found) => !found.needs_attention);
  const stale = calm.filter(isOutOfDate).sort(byLastRun);
  // A run that failed once is inconclusive, and has a beginning but no change.
  const suspects = calm.filter(
    (found) =>
      found.unconfirmed_drop ||
      (word(found.verdict) === "inconclusive" && found.began_at && found.change === undefined),
  );
  return [
    ...tests.filter(hasFailed).map((test) => ({
      state: "failed",
      subject: h("a", { href: linkTo("acceptance", test.node_id) }, `Acceptance of ${test.node}`),
      reason: test.summary,
      since: test.started_at,
    })),
    ...suspects.map((found) => {
      const worst = found.series.find((series) => series.unconfirmed_drop);
      return {
        state: "unconfirmed",
        subject: deviceSubject(found),
        reason: [
          worst ? `${worst.problem.workload}: ${worst.reason}. ` : `${found.reason}. `,
          h("code", {}, "benchctl check --confirm"),
          " runs it again.",
        ],
        change: worst?.change,
        since: (worst ?? found).began_at,
      };
    }),
    ...stale.slice(0, 1).map((oldest) => ({
      state: "out of date",
      subject: [deviceSubject(oldest), stale.length > 1 && ` and ${stale.length - 1} more`],
      reason: `No suite has run there for over ${FRESH_DAYS} days, so the verdict says little about today.`,
      since: oldest.last_run_at,
    })),
  ];
}

/** @type {(a: DeviceVerdict, b: DeviceVerdict) => number} */
const byLastRun = (a, b) => (a.last_run_at ?? "").localeCompare(b.last_run_at ?? "");

/**
 * @param {string} title
 * @param {Concern[]} concerns
 */
function concernsCard(title, concerns) {
  return (
    concerns.length > 0 &&
    card(
      title,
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
 * Green only if every device has a recent verdict, and none is in doubt.
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 * @param {Acceptance[]} tests
 * @param {number} deviceCount
 */
function healthTile(nodes, verdicts, tests, deviceCount) {
  const concerns = concernsOf(nodes, verdicts).length;
  if (concerns > 0) {
    return tile("Health", count(concerns, "finding"), "listed below, the gravest first", "bad");
  }
  const [doubt] = doubtsOf(verdicts, tests);
  if (doubt) {
    const title =
      { failed: "Not accepted", unconfirmed: "Not confirmed" }[doubt.state] ?? "Out of date";
    return tile("Health", title, "no finding, but see below", "warn");
  }
  const judged = verdicts.filter(({ verdict }) => word(verdict) !== "inconclusive").sort(byLastRun);
  if (judged.length === 0) {
    return tile("Health", "No findings", "too few suite runs to judge devices");
  }
  const remark = [
    `${judged.length} of ${count(deviceCount, "device")} judged, the oldest `,
    ago(judged[0].last_run_at),
  ];
  return judged.length < deviceCount
    ? tile("Health", "No findings", remark)
    : tile("Health", "All well", remark, "good");
}

/**
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 * @param {Acceptance[]} tests
 */
function summary(nodes, verdicts, tests) {
  const online = nodes.filter(isInContact);
  const linked = nodes.filter((node) => word(node.state) !== "pushed");
  const devices = holdersOf(nodes, verdicts).flatMap((holder) => holder.devices);
  const gpus = devices.filter(({ name }) => name !== "cpu").length;
  return h(
    "div.tiles",
    {},
    healthTile(nodes, verdicts, tests, devices.length),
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
 * @param {FleetNode[]} nodes
 */
function activeJobs(running, queued, nodes) {
  const active = [...running.jobs, ...queued.jobs];
  /** @type {(state: "running" | "queued", shown: number) => Child} */
  const rest = (state, shown) => {
    const more = sum(nodes.map((node) => node[`${state}_jobs`])) - shown;
    return more > 0 && h("a", { href: linkTo("jobs", "", { state }) }, `${more} more ${state}`);
  };
  return (
    active.length > 0 &&
    card(
      "Running and queued",
      [
        queued.jobs.length > 1 && note("The next to start come first"),
        rest("running", running.jobs.length),
        rest("queued", queued.jobs.length),
      ],
      jobTable(active),
    )
  );
}

/**
 * @param {Replies["jobs"]} ended
 * @param {FleetNode[]} nodes
 */
function latestJobs({ jobs }, nodes) {
  return card(
    "Latest jobs",
    h("a", { href: "#/jobs" }, "All jobs"),
    jobs.length > 0
      ? jobTable(jobs)
      : emptyState(
          "No job has ended yet",
          "Measure every device, and this page fills in:",
          onAllNodes("benchctl submit --suite quick", nodes),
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
    device_state: ({ node, device }) => (isLost(node) ? "unknown" : ifKnown(device?.state, word)),
    verdict: ({ found }) => ifKnown(found?.verdict, word),
    change: ({ found }) => found?.change,
    reason: ({ found }) => found?.reason,
    last_run_at: ({ found }) => found?.last_run_at,
    unconfirmed_drop: ({ found }) => found?.unconfirmed_drop,
  });
}

/** @param {Page} page */
export function fleetView(page) {
  const { replies } = page;
  const nodes = async () => (await replies.live("nodes")).nodes;
  const verdicts = async () => (await replies.stored("check")).devices;
  const tests = async () => (await replies.stored("acceptance")).nodes;
  /** @type {(state: string, size: number) => Promise<Replies["jobs"]>} */
  const jobs = (state, size) => replies.live("jobs", { state, page_size: size });
  return [
    heading(
      "Fleet",
      "Every node and device, with what needs attention first",
      csvButton(page, "fleet", async () => fleetCsv(await nodes(), await verdicts())),
    ),
    page.region(
      () => [nodes(), verdicts(), tests()],
      (all, found, tested) => [
        summary(all, found, tested),
        concernsCard("Needs attention", concernsOf(all, found)),
        concernsCard("In doubt", doubtsOf(found, tested)),
      ],
    ),
    page.region(
      () => [
        jobs("running", MOST_ACTIVE_JOBS),
        replies.live("jobs", { next_first: true, page_size: MOST_ACTIVE_JOBS }),
        nodes(),
      ],
      activeJobs,
      { quiet: true },
    ),
    page.region(
      () => [nodes(), verdicts().catch(() => undefined), tests().catch(() => undefined)],
      nodeOverview,
      { quiet: true },
    ),
    page.region(
      () => [jobs("succeeded,failed,cancelled,interrupted", RECENT_JOBS), nodes()],
      latestJobs,
    ),
  ];
}
