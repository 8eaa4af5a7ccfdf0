// The small pieces that every view is made of.

import { ApiError } from "../core/api.js";
import { age, word } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { spaced } from "../core/words.js";
import { h } from "./dom.js";

/** @type {Record<string, Tone | undefined>} */
const TONES = {
  ...{
    ok: "good",
    faster: "good",
    online: "good",
    succeeded: "good",
    valid: "good",
    passed: "good",
  },
  ...{
    slower: "bad",
    faulty: "bad",
    failed: "bad",
    invalid: "bad",
    unreachable: "bad",
    refused: "bad",
  },
  ...{
    outlier: "warn",
    missing: "warn",
    unavailable: "warn",
    drained: "warn",
    "catching up": "warn",
    interrupted: "warn",
    warning: "warn",
    "not tested": "warn",
    unconfirmed: "warn",
    "out of date": "warn",
  },
  ...{ running: "busy", busy: "busy" },
};

/** @param {string} state a word, or the name of an enum's value */
export function toneOf(state) {
  return TONES[word(state)] ?? "quiet";
}

/** @param {string} state */
export function badge(state) {
  return h(`span.badge.${toneOf(state)}`, {}, word(state));
}

/** @param {ResultWords} words */
export function toneOfTrust({ trust }) {
  return { sound: "good", doubtful: "warn" }[word(trust)] ?? "bad";
}

/** @param {Result} result */
export function trustBadge({ words }) {
  return h(`span.badge.${toneOfTrust(words)}`, { title: words.sentence }, words.label);
}

/** @param {Fact[]} flags */
export function flagChips(flags) {
  return flags.map(({ name, text }) => h("span.chip", { title: text }, name));
}

/** @param {string[]} words */
export function chips(words) {
  return words.map((text) => h("span.chip", {}, text));
}

/** @param {Words} pairs */
export function pairChips(pairs) {
  return chips(
    Object.entries(pairs)
      .map(([name, value]) => `${name}=${value}`)
      .sort(),
  );
}

/**
 * Also names the browser's tab.
 * @param {string} title
 * @param {Child} subtitle
 * @param {Child[]} tools
 */
export function heading(title, subtitle, ...tools) {
  document.title = `${title} · benchd`;
  return h(
    "header.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p.subtitle", {}, subtitle)),
    h("div.tools", {}, tools),
  );
}

/**
 * @param {string} title
 * @param {Child} tools
 * @param {Child[]} contents
 */
export function card(title, tools, ...contents) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header", {}, h("h2", {}, title), h("div.tools", {}, tools)),
    contents,
  );
}

/** @param {Child[]} contents */
export function note(...contents) {
  return h("p.note", {}, contents);
}

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child} [remark]
 * @param {Tone} [tone]
 */
export function tile(label, value, remark, tone) {
  return h(
    `div.tile.${tone ?? ""}`,
    {},
    h("span.label", {}, label),
    h("strong", {}, value),
    h("span.note", {}, remark),
  );
}

/** @param {Fact[]} told by the daemon */
export function toldFacts(told) {
  return h(
    "dl.facts",
    {},
    told.map(({ name, text, meaning }, index) => [
      h("dt", {}, name !== told[index - 1]?.name && name, meaning && h("small", {}, meaning)),
      h("dd", {}, text),
    ]),
  );
}

/**
 * @param {string} title
 * @param {Child} advice
 * @param {string} [command]
 */
export function emptyState(title, advice, command) {
  return h(
    "div.empty",
    {},
    h("strong", {}, title),
    h("p", {}, advice),
    command && h("code", {}, command),
  );
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function errorState(error, retry) {
  const isUnknown = error instanceof ApiError && error.status === 404;
  return h(
    "div.empty.bad",
    { role: "alert" },
    h("strong", {}, isUnknown ? "Not found" : "This could not be loaded"),
    h("p", {}, error instanceof Error ? error.message : String(error)),
    h("button", { type: "button", click: retry }, "Try again"),
  );
}

/** @param {string | undefined} time */
export function ago(time) {
  return time && h("time", { datetime: time, title: new Date(time).toLocaleString() }, age(time));
}

export function updateAges() {
  for (const time of document.querySelectorAll("time")) {
    const text = age(time.dateTime);
    if (time.textContent !== text) {
      time.textContent = text;
    }
  }
}

/** @param {{node: string, device?: DeviceRef}} owner */
export function placeOf({ node, device }) {
  return [node, device?.name].filter(Boolean).join(" · ");
}

/**
 * A device's model over its place.
 * @param {{node: string, device: DeviceRef}} owner
 * @param {Query} [query]
 */
export function deviceLink(owner, query) {
  return h(
    "a.device",
    { href: linkTo("device", owner.device.id, query) },
    h("span", {}, owner.device.model || owner.device.name),
    h("small", {}, placeOf(owner)),
  );
}

/**
 * @param {number} fraction
 * @param {string} label
 */
export function progressBar(fraction, label) {
  return h("progress", { max: 1, value: fraction, "aria-label": label });
}

/** @param {{environment_changes: Change[], peer_differences?: Change[]}} finding */
export function environmentChanges({
  environment_changes: changes,
  peer_differences: oddities = [],
}) {
  return chips([
    ...changes.map(({ name, before, after }) => `${spaced(name)}: ${before} → ${after}`),
    ...oddities.map(({ name, before, after }) => `${spaced(name)}: ${after}, its peers ${before}`),
  ]);
}
