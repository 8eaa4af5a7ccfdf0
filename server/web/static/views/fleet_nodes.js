// The fleet's nodes: a card each, or a line each where that would not fit a screen.

import { age, bytes, ifKnown, isInContact, isLost, naturally, word } from "../core/format.js";
import { groupBy } from "../core/lists.js";
import { linkTo } from "../core/route.js";
import { h } from "../ui/dom.js";
import { ago, badge, card, note, pairChips, toneOf } from "../ui/parts.js";
import { standingOf, verdictBadge } from "../ui/verdict.js";

/** @typedef {DeviceRef & Partial<Device>} HeldDevice */
/** @typedef {{id?: string, name: string, state?: string, labels?: Words, devices: HeldDevice[]}} Holder */
/** @typedef {Map<string, DeviceVerdict>} Verdicts */

const MOST_CARDS = 12;

/**
 * The listed nodes, then those known only from their suites' results, such as air-gapped ones.
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} verdicts
 * @returns {Holder[]}
 */
export function holdersOf(nodes, verdicts) {
  const strangers = verdicts.filter((verdict) => !nodes.some(({ id }) => id === verdict.node_id));
  /** @type {(a: {name: string}, b: {name: string}) => number} */
  const byName = (a, b) => naturally(a.name, b.name);
  const unlisted = Array.from(
    groupBy(strangers, (verdict) => verdict.node),
    ([name, found]) => ({ name, devices: found.map(({ device }) => device).sort(byName) }),
  );
  return [...nodes, ...unlisted.sort(byName)];
}

/**
 * Empty when it is idle, and when its node cannot tell.
 * @param {Holder} holder
 * @param {HeldDevice} device
 */
function activityOf(holder, { state = "idle", unavailable_reason: reason }) {
  if (!isInContact(holder)) {
    return "";
  }
  // A device of a drained node keeps its state, and names the holds as its reason.
  const idleActivity = reason ? "drained" : "";
  return word(state) === "idle" ? idleActivity : word(state);
}

/**
 * @param {Holder} holder
 * @param {Verdicts} verdicts
 * @param {Acceptance} [test]
 */
function nodeCard(holder, verdicts, test) {
  const rows = holder.devices.map((device) => {
    const details = [
      device.name,
      device.spec?.architecture,
      ifKnown(device.spec?.memory_bytes, bytes),
    ];
    const activity = activityOf(holder, device);
    const found = verdicts.get(device.id);
    return h(
      "li",
      {},
      h(
        "a.device",
        { href: linkTo("device", device.id) },
        h("span", {}, device.model),
        h("small", {}, details.filter(Boolean).join(" · ")),
      ),
      activity && h("span", { title: device.unavailable_reason }, badge(activity)),
      found &&
        h(
          "span.verdict",
          {},
          verdictBadge(found, isLost(holder)),
          h("small", {}, ago(found.last_run_at)),
        ),
    );
  });
  return card(
    holder.name,
    [
      pairChips(holder.labels ?? {}),
      test &&
        h(
          "a",
          { href: linkTo("acceptance", test.node_id) },
          h("small", {}, "acceptance "),
          badge(test.outcome),
        ),
      holder.state ? badge(holder.state) : note("known from its results"),
    ],
    rows.length > 0 ? h("ul.devices", {}, rows) : note("It reports no devices."),
  );
}

/**
 * @param {Holder} holder
 * @param {Verdicts} verdicts
 */
function nodeLine(holder, verdicts) {
  const squares = holder.devices.map((device) => {
    const activity = activityOf(holder, device);
    const found = verdicts.get(device.id);
    const standing = found ? standingOf(found, isLost(holder)) : "";
    const label = [
      `${holder.name} ${device.name}`,
      device.model,
      standing,
      ifKnown(found?.last_run_at, age),
      activity,
    ]
      .filter(Boolean)
      .join(", ");
    return h(
      `a.square.${toneOf(standing)}.${found?.needs_attention ? "grave" : ""}.${activity === "busy" ? "working" : ""}`,
      { href: linkTo("device", device.id), title: label, "aria-label": label },
      found?.needs_attention ? "!" : toneOf(standing) === "warn" && "?",
    );
  });
  return h(
    "li",
    {},
    h(isLost(holder) ? "strong.bad" : "span", {}, holder.name),
    h("div", {}, squares),
  );
}

/**
 * @param {FleetNode[]} nodes
 * @param {DeviceVerdict[]} [checked]
 * @param {Acceptance[]} [tests]
 */
export function nodeOverview(nodes, checked = [], tests = []) {
  const verdicts = new Map(checked.map((found) => [found.device.id, found]));
  const holders = holdersOf(nodes, checked);
  if (holders.length <= MOST_CARDS) {
    return h(
      "div.nodes",
      {},
      holders.map((holder) =>
        nodeCard(
          holder,
          verdicts,
          tests.find((test) => test.node_id === holder.id),
        ),
      ),
    );
  }
  return card(
    "Nodes",
    note(
      "A square is a device: green is well, grey is not judged, ? is in doubt, ! needs attention, and a ring is busy",
    ),
    h(
      "ul.rack",
      {},
      holders.map((holder) => nodeLine(holder, verdicts)),
    ),
  );
}
