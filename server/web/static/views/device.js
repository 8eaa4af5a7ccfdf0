// One device: its roofline, its specification and its history.

import { arithmetic, rateUnit, rooflineChart, shareOfRoof } from "../charts/roofline.js";
import { ApiError } from "../core/api.js";
import {
  bytes,
  count,
  ifKnown,
  percent,
  quantity,
  settings,
  shortId,
  threeDigits,
  word,
} from "../core/format.js";
import { linkTo } from "../core/route.js";
import { listCsvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import {
  badge,
  card,
  emptyState,
  facts,
  heading,
  note,
  placeOf,
  sortedFacts,
  tile,
} from "../ui/parts.js";
import { table } from "../ui/table.js";
import { historyCard, seriesOf } from "./device_history.js";
import { memoryCard } from "./device_memory.js";

/** @typedef {import("../core/page.js").Page} Page */

const RECENT_RESULTS = 200;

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
        { title: "Case", cell: (at) => settings(at.params) },
        { title: "Code", cell: (at) => `${at.backend}/${at.variant}`, kind: "minor" },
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
 * @param {string} id
 */
function rooflineCard(roofline, id) {
  if (roofline?.bytes_per_s === undefined || roofline.ceilings.length === 0) {
    return card(
      "Roofline",
      undefined,
      emptyState(
        "Its ceilings have not been measured",
        "On its node, run:",
        `benchctl submit mixbench --device ${shortId(id)}`,
      ),
    );
  }
  return card(
    "Roofline",
    note("The newest result of each series, under the measured ceilings"),
    rooflineChart(roofline, roofline.bytes_per_s),
    pointTable(roofline.points),
  );
}

/** @param {Result | undefined} newest */
function lastSeenCard(newest) {
  return card(
    "Specification",
    undefined,
    sortedFacts(newest?.environment ?? {}),
    note("From its newest result, as no node here lists this device."),
  );
}

/** @param {Device} device */
function specificationCard(device) {
  const { spec } = device;
  /** @param {number} rate */
  const hertz = (rate) => quantity(rate, "Hz");
  const caches = Object.entries(spec?.cache_bytes ?? {}).sort();
  return card(
    "Specification",
    undefined,
    facts([
      ["Architecture", spec?.architecture],
      [word(device.kind) === "cpu" ? "Cores" : "Multiprocessors", spec?.compute_units],
      ["Clock", ifKnown(spec?.clock_hz, hertz)],
      ["Memory", ifKnown(spec?.memory_bytes, bytes)],
      ["Memory clock", ifKnown(spec?.memory_clock_hz, hertz)],
      ["Memory bus", ifKnown(spec?.memory_bus_bits, (bits) => `${bits} bits`)],
      ["ECC", ifKnown(spec?.ecc_enabled, (isOn) => (isOn ? "on" : "off"))],
      ...caches.map(
        ([level, size]) => /** @type {[string, Child]} */ ([`${level} cache`, bytes(size)]),
      ),
      ["PCI address", device.pci_address],
      ...device.backends.map(
        ({ name, platform, driver_version: driver, precisions }) =>
          /** @type {[string, Child]} */ ([
            `Back end ${name}`,
            [platform, driver && `driver ${driver}`, precisions.join(" ")]
              .filter(Boolean)
              .map((line) => h("div", {}, line)),
          ]),
      ),
      ["Id", h("span.id", {}, device.id)],
    ]),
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
  const listed = async () =>
    (await replies.live("nodes")).nodes
      .filter((node) => word(node.state) !== "pushed")
      .flatMap((node) => node.devices)
      .find((device) => device.id.startsWith(id));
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
    const device = await listed();
    const found = device ? { node: device.node, device } : (await recent()).at(0);
    if (!id || !found?.device) {
      throw new ApiError(404, `No device has the id "${id}".`);
    }
    return { node: found.node, device: found.device };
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
  return {
    listed,
    recent,
    owner,
    ifFound: () =>
      owner().then(
        () => true,
        () => false,
      ),
    roofline,
    verdict,
  };
}

/**
 * @param {Page} page
 * @returns {Promise<[DeviceVerdict | undefined, Result[], string, SeriesRow[], string, boolean]>}
 */
async function historyInputs(page) {
  const { verdict, recent, ifFound } = sourcesOf(page);
  const [checked, results] = await Promise.all([verdict(), recent()]);
  const { series: key = seriesOf(checked, results).at(0)?.key ?? "", since = "" } =
    page.route.query;
  const all = key ? await page.replies.all("series", { series_key: key, since }) : [];
  // Soaks among bursts would read as dips.
  const bursts = all.filter((row) => row.regime !== "REGIME_SUSTAINED");
  const rows = bursts.length > 0 ? bursts : all;
  return [checked, results, key, rows, since, await ifFound()];
}

/** @param {Page} page */
export function deviceView(page) {
  const { id } = page.route;
  const { listed, recent, owner, ifFound, roofline, verdict } = sourcesOf(page);

  return [
    page.region(
      () => [owner(), listed()],
      (found, device) =>
        heading(
          found.device.model || found.device.name,
          [placeOf(found), " ", device && badge(device.state), " ", device?.unavailable_reason],
          listCsvButton(page, `device-${shortId(id)}`, "results", { device: id }),
        ),
    ),
    page.region(
      () => [verdict()],
      (found) =>
        found?.needs_attention && h("p.alert", {}, badge(found.verdict), " ", found.reason),
      { quiet: true },
    ),
    page.region(() => [roofline()], ceilingTiles, { quiet: true }),
    h(
      "div.beside",
      {},
      page.region(
        () => [roofline(), ifFound()],
        (measured, isFound) => isFound && rooflineCard(measured, id),
      ),
      page.region(
        () => [listed(), recent(), ifFound()],
        (device, results, isFound) =>
          isFound && (device ? specificationCard(device) : lastSeenCard(results.at(0))),
        { quiet: true },
      ),
    ),
    page.region(() => [roofline()], memoryCard, { quiet: true }),
    page.region(
      () => historyInputs(page),
      (checked, results, key, rows, since, isFound) =>
        isFound && historyCard(seriesOf(checked, results), key, rows, since),
    ),
  ];
}
