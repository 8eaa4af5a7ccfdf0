// One device: its verdict, its roofline, its memory, its specification and its history.

import { arithmetic, rateUnit, rooflineChart, shareOfRoof } from "../charts/roofline.js";
import { ApiError } from "../core/api.js";
import { onDevice } from "../core/command.js";
import {
  count,
  isInContact,
  isLost,
  percent,
  quantity,
  shortId,
  threeDigits,
  word,
} from "../core/format.js";
import { linkTo } from "../core/route.js";
import { codeName, settings } from "../core/words.js";
import { listCsvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ago, badge, card, emptyState, heading, note, placeOf, tile, toneOf } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { standingOf, verdictBadge } from "../ui/verdict.js";
import { countersCard, specificationCard } from "./device_facts.js";
import { historyRegion } from "./device_history.js";
import { memoryCard } from "./device_memory.js";

/** @typedef {import("../core/page.js").Page} Page */

const RECENT_RESULTS = 50;

/**
 * @param {string} label
 * @param {number} rate
 * @param {number | undefined} peak
 * @param {string} unit
 */
function ceilingTile(label, rate, peak, unit) {
  return tile(
    label,
    quantity(rate, unit),
    peak ? `${percent(rate / peak)} of ${quantity(peak, unit)} in theory` : "measured",
  );
}

/** @param {Roofline | undefined} roofline */
function ceilingTiles(roofline) {
  return (
    roofline?.bytes_per_s !== undefined &&
    h(
      roofline.ceilings.length > 5 ? "div.tiles.many" : "div.tiles",
      {},
      roofline.ceilings.map((top) =>
        ceilingTile(
          arithmetic(top),
          top.flops_per_s,
          top.peak_flops_per_s,
          rateUnit(top.precision),
        ),
      ),
      ceilingTile("Memory", roofline.bytes_per_s, roofline.peak_bytes_per_s, "B/s"),
    )
  );
}

/** @param {RooflinePoint[]} points */
function pointTable(points) {
  return (
    points.length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, `The ${count(points.length, "point")} as a table`),
      table(points, [
        {
          title: "Result",
          cell: (at) =>
            h("a", { href: linkTo("result", at.result_id) }, `${at.workload} ${arithmetic(at)}`),
        },
        { title: "Case", cell: (at) => settings(at).join(" ") },
        { title: "Code", cell: (at) => codeName(at), kind: "minor" },
        { title: "FLOP/B", cell: (at) => threeDigits(at.flops_per_byte), kind: "number.minor" },
        {
          title: "Rate",
          cell: (at) => quantity(at.flops_per_s, rateUnit(at.precision)),
          kind: "number",
        },
        { title: "Share", cell: shareOfRoof, kind: "number" },
      ]),
    )
  );
}

/**
 * @param {Roofline | undefined} roofline
 * @param {string} command
 */
function rooflineCard(roofline, command) {
  if (roofline?.bytes_per_s === undefined || roofline.ceilings.length === 0) {
    return card(
      "Roofline",
      undefined,
      emptyState("Its ceilings have not been measured", "This measures them:", command),
    );
  }
  return card(
    "Roofline",
    note("The newest result of each series, under the measured ceilings"),
    rooflineChart(roofline, roofline.bytes_per_s),
    pointTable(roofline.points),
  );
}

/**
 * @param {DeviceVerdict | undefined} found
 * @param {FleetNode | undefined} node
 */
function verdictLine(found, node) {
  if (!found) {
    return undefined;
  }
  const lost = isLost(node ?? {});
  return h(
    `p.alert.${toneOf(standingOf(found, lost))}`,
    {},
    verdictBadge(found, lost),
    lost && !found.needs_attention ? " Its node is out of reach. Before that: " : " ",
    found.reason,
    found.last_run_at && [". Its last suite run was ", ago(found.last_run_at), "."],
  );
}

/**
 * For a device that has results but no node: it was imported, or has gone.
 * @param {unknown} error
 */
function absentIfUnlisted(error) {
  if (error instanceof ApiError && [400, 404, 409].includes(error.status)) {
    return undefined;
  }
  throw error;
}

/** @param {Page} page */
function sourcesOf({ replies, route: { id } }) {
  /** @param {Device} device */
  const isIt = (device) => device.id.startsWith(id);
  const node = async () =>
    (await replies.live("nodes")).nodes.find(
      ({ state, devices }) => word(state) !== "pushed" && devices.some(isIt),
    );
  async function listed() {
    const holder = await node();
    return (
      holder &&
      (await replies.live("devices", { node: holder.id, with_words: true })).devices.find(isIt)
    );
  }
  const recent = () =>
    replies.stored("results", { device: id, page_size: RECENT_RESULTS }).then(
      (reply) => reply.results,
      (error) => {
        // The daemon refuses what cannot be an id, which to a reader is one more unknown device.
        if (error instanceof ApiError && error.status === 400) {
          return [];
        }
        throw error;
      },
    );
  async function owner() {
    const device = (await node())?.devices.find(isIt);
    const found = device ? { node: device.node, device } : (await recent()).at(0);
    if (!id || !found?.device) {
      throw new ApiError(404, `No device has the id "${id}".`);
    }
    return { node: found.node, device: found.device };
  }
  // It speaks for a device that no node lists.
  async function lastSeen() {
    const results = (await node()) ? [] : await recent();
    const result = results.find(({ telemetry }) => telemetry?.counters_after) ?? results.at(0);
    return result && (await replies.stored("results/", { with_words: true }, result.id)).result;
  }
  const roofline = () =>
    replies
      .stored("roofline", { device: id })
      .then((reply) => reply.rooflines.at(0), absentIfUnlisted);
  // Judging keeps the daemon busy for long, so it waits for what the roofline needs.
  async function verdict() {
    await Promise.allSettled([roofline(), owner()]);
    return replies
      .stored("check", { device: id, all_series: true })
      .then((reply) => reply.devices.at(0), absentIfUnlisted);
  }
  /** @param {string} what empty if there is no such device, as the heading then tells */
  const command = (what) =>
    owner().then(
      (found) => onDevice(`benchctl submit ${what}`, found),
      () => "",
    );
  return { node, listed, owner, lastSeen, command, roofline, verdict };
}

/** @param {Page} page */
export function deviceView(page) {
  const { id } = page.route;
  const { node, listed, owner, lastSeen, command, roofline, verdict } = sourcesOf(page);
  /** @type {(found: {node: string, device: DeviceRef}, holder?: FleetNode) => Child} */
  function header(found, holder) {
    const device = holder?.devices.find((known) => known.id === found.device.id);
    const state =
      holder &&
      device &&
      (isInContact(holder)
        ? [badge(device.state), " ", device.unavailable_reason]
        : badge(holder.state));
    return heading(
      found.device.model || found.device.name,
      [placeOf(found), " ", state],
      h("a", { href: linkTo("variants", "", { device: found.device.id }) }, "Its variants"),
      listCsvButton(page, `device-${shortId(id)}`, "results", { device: id }),
    );
  }
  return [
    page.region(() => [owner(), node()], header),
    page.region(() => [verdict(), node()], verdictLine, { quiet: true }),
    page.region(() => [roofline()], ceilingTiles, { quiet: true }),
    page.region(
      () => [roofline(), command("mixbench")],
      (measured, first) => first && rooflineCard(measured, first),
    ),
    historyRegion(page, {
      verdict,
      isLost: async () => isLost((await node()) ?? {}),
      command: () => command("--suite quick"),
    }),
    page.region(
      () => [roofline(), command("cache")],
      (measured, first) => first && memoryCard(measured, first),
      { quiet: true },
    ),
    page.region(
      () => [listed(), lastSeen()],
      (device, result) =>
        (device ?? result) &&
        h("div.columns", {}, specificationCard(device, result), countersCard(device, result)),
      { quiet: true },
    ),
  ];
}
