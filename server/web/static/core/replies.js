// Remembers a page's replies, so that its parts share them and the daemon is asked rarely.

import { request } from "./api.js";
import { queryText } from "./route.js";

const PAGE_SIZE = 1000;
export const MOST_ROWS = 10_000;

/** @typedef {{costly: boolean, pending?: Promise<any>, text?: string, value?: unknown}} Entry */

export class ReplyCache {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #signal;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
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
    return this.#remember(`live ${path}${queryText(query)}`, false, () => this.#fetch(path, query));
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
   */
  async #fetch(path, query) {
    return (await request(path, query, this.#signal)).json();
  }

  /**
   * An unchanged reply stays the same object, by which a page knows that it need not redraw.
   * @param {string} key
   * @param {boolean} costly
   * @param {() => Promise<unknown>} load
   */
  #remember(key, costly, load) {
    const entry = this.#entries.get(key) ?? { costly };
    this.#entries.set(key, entry);
    entry.pending ??= load().then(
      (value) => {
        const text = JSON.stringify(value);
        if (text !== entry.text) {
          Object.assign(entry, { text, value });
        }
        return entry.value;
      },
      (error) => {
        entry.pending = undefined;
        throw error;
      },
    );
    return entry.pending;
  }
}
