// A device's verdict as it stands now: only a recent one, from a node in reach, reads as well.

import { word } from "../core/format.js";
import { h } from "./dom.js";
import { badge } from "./parts.js";

/** @typedef {{verdict: string, needs_attention?: boolean, unconfirmed_drop?: boolean, last_run_at?: string, reason?: string}} Judged */

export const FRESH_DAYS = 7;

/** @param {Judged} judged */
export function isOutOfDate({ last_run_at: time }) {
  return time !== undefined && Date.now() - Date.parse(time) > FRESH_DAYS * 86_400_000;
}

/**
 * @param {Judged} judged
 * @param {boolean} isLost whether its node is
 */
export function standingOf(judged, isLost) {
  if (judged.needs_attention) {
    return word(judged.verdict);
  }
  if (judged.unconfirmed_drop) {
    return "unconfirmed";
  }
  return isLost ? "unknown" : isOutOfDate(judged) ? "out of date" : word(judged.verdict);
}

/**
 * @param {Judged} judged
 * @param {boolean} isLost
 */
export function verdictBadge(judged, isLost) {
  const title = [word(judged.verdict), judged.reason].filter(Boolean).join(": ");
  return h("span", { title }, badge(standingOf(judged, isLost)));
}
