// Remembers a page's replies, so that its parts share them and the daemon is asked rarely.

import { ApiError, noAnswer, request } from "./api.js";
import { queryText } from "./route.js";

const LIVE_PATIENCE_S = 8;
const PAGE_SIZE = 1000;
export const MOST_ROWS = 10_000;
const MOST_RANKINGS = 5000;

/** @typedef {{costly: boolean, pending?: Promise<any>, text?: string, value?: unknown}} Entry */

export class ReplyCache {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #signal;
  #onContact;

  /**
   * @param {AbortSignal} signal
   * @param {(hasAnswered: boolean) => void} onContact is told how each request went
   */
  constructor(signal, onContact) {
    this.#signal = signal;
    this.#onContact = onContact;
  }

  /**
   * What changes by the minute, and costs the daemon next to nothing.
   * @template {keyof Replies} R
   * @param {R} route
   * @param {Query} [query]
   * @param {string} [id]
   * @returns {Promise<Replies[R]>}
   */
  live(route, query = {}, id = "") {
    const path = route + encodeURIComponent(id);
    return this.#remember(`live ${path}${queryText(query)}`, false, () =>
      this.#fetch(path, query, LIVE_PATIENCE_S),
    );
  }

  /**
   * What is worked out from results, and so holds until there are new ones.
   * @template {keyof Replies} R
   * @param {R} route
   * @param {Query} [query]
   * @param {string} [id]
   * @returns {Promise<Replies[R]>}
   */
  stored(route, query = {}, id = "") {
    const path = route + encodeURIComponent(id);
    return this.#remember(`one ${path}${queryText(query)}`, true, () => this.#fetch(path, query));
  }

  /**
   * Like `stored`, for all the pages of a list, up to MOST_ROWS.
   * @template {"results" | "series"} R
   * @param {R} route
   * @param {Query} query
   * @returns {Promise<R extends "results" ? Result[] : SeriesRow[]>}
   */
  all(route, query) {
    return this.#remember(`all ${route}${queryText(query)}`, true, async () => {
      const rows = [];
      let token = "";
      do {
        const reply = await this.#fetch(route, {
          ...query,
          page_size: PAGE_SIZE,
          page_token: token,
        });
        rows.push(...(reply.results ?? reply.rows));
        token = reply.next_page_token;
      } while (token && rows.length < MOST_ROWS);
      return rows;
    });
  }

  /**
   * Like `stored`, for a comparison with more problems than one reply holds.
   * @param {Query} query
   * @param {number} [most] it stops once it has so many
   * @returns {Promise<Replies["compare"]>}
   */
  rankings(query, most = MOST_RANKINGS) {
    return this.#remember(`rankings ${most}${queryText(query)}`, true, async () => {
      const whole = await this.#fetch("compare", query);
      while (whole.rankings.length < Math.min(whole.ranking_count, most)) {
        const { rankings } = await this.#fetch("compare", {
          ...query,
          skip: whole.rankings.length,
        });
        if (rankings.length === 0) {
          break;
        }
        whole.rankings.push(...rankings);
      }
      whole.notes = whole.notes.filter(
        (/** @type {string} */ text) => !/^Only \d+ of \d+ problems/.test(text),
      );
      return whole;
    });
  }

  /** @param {"live" | "all"} which */
  expire(which) {
    for (const entry of this.#entries.values()) {
      if (which === "all" || !entry.costly) {
        entry.pending = undefined;
      }
    }
  }

  /**
   * @param {string} path
   * @param {Query} query
   * @param {number} [patienceS]
   */
  async #fetch(path, query, patienceS) {
    return (await request(path, query, this.#signal, { patienceS })).json().catch(noAnswer);
  }

  /**
   * An unchanged reply stays the same object, by which a page knows that it need not redraw.
   * In an outage the last reply to the same question stands in.
   * @param {string} key
   * @param {boolean} costly
   * @param {() => Promise<unknown>} load
   */
  #remember(key, costly, load) {
    const entry = this.#entries.get(key) ?? { costly };
    this.#entries.set(key, entry);
    entry.pending ??= load().then(
      (value) => {
        this.#onContact(true);
        const text = JSON.stringify(value);
        if (text !== entry.text) {
          Object.assign(entry, { text, value });
        }
        return entry.value;
      },
      (error) => {
        entry.pending = undefined;
        if (error instanceof ApiError && error.isOutage) {
          this.#onContact(false);
          if (entry.text !== undefined) {
            return entry.value;
          }
        }
        throw error;
      },
    );
    return entry.pending;
  }
}
