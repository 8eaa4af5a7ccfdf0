// One open view. Its regions load, fail and refresh apart, so a slow query holds up only its own.

import { element, h, replaceKeepingPlace } from "../ui/dom.js";
import { errorState, updateAges } from "../ui/parts.js";
import { ApiError } from "./api.js";
import { ReplyCache } from "./replies.js";

const LONGEST_KEPT_MS = 600_000;

/** @param {string} text empty to clear it */
export function showNotice(text) {
  const notice = element("#notice");
  if (notice.textContent !== text) {
    notice.textContent = text;
  }
}

/** @param {FleetNode[]} nodes */
function isMeasuringOwnCpu(nodes) {
  const devices = nodes.find((node) => node.local)?.devices ?? [];
  return devices.some(({ name, state }) => name === "cpu" && state === "DEVICE_STATE_BUSY");
}

export class Page {
  #closer = new AbortController();
  signal = this.#closer.signal;
  replies = new ReplyCache(this.signal);
  /** @type {(() => Promise<void>)[]} */
  #updaters = [];
  #askForToken;
  #newestResult = this.#findNewestResult().catch(() => undefined);
  #loadedAt = Date.now();
  #answeredAt = new Date();

  /**
   * @param {import("./route.js").Route} route
   * @param {() => void} askForToken
   */
  constructor(route, askForToken) {
    this.route = route;
    this.#askForToken = askForToken;
    showNotice("");
  }

  /**
   * An element that shows `render(...inputs)`, and is drawn again when an input changes.
   * @template {readonly unknown[] | []} T
   * @param {() => T | Promise<T>} inputs values and promises of them
   * @param {(...values: {-readonly [K in keyof T]: Awaited<T[K]>}) => Child} render
   * @param {{quiet?: boolean}} [options] quiet: another region tells of waiting and of errors
   */
  region(inputs, render, { quiet = false } = {}) {
    const region = h(
      "div.region",
      { "aria-busy": "true" },
      !quiet && h("p.loading", {}, "Loading…"),
    );
    /** @type {unknown[] | undefined} */
    let shown;
    let turns = 0;
    const update = async () => {
      const turn = ++turns;
      try {
        const values = /** @type {unknown[]} */ (await Promise.all(await inputs()));
        const isShown = shown?.every((value, index) => value === values[index]);
        if (turn === turns && !this.signal.aborted && !isShown) {
          replaceKeepingPlace(region, () => render(.../** @type {any} */ (values)));
          shown = values;
        }
      } catch (error) {
        if (turn === turns && !this.#absorb(error, shown !== undefined)) {
          shown = undefined;
          replaceKeepingPlace(region, () => !quiet && errorState(error, () => this.reload()));
        }
      }
      region.ariaBusy = String(turn !== turns && region.ariaBusy === "true");
    };
    this.#updaters.push(update);
    void update();
    return region;
  }

  /** @param {import("./route.js").Route} route of the same view, with other choices */
  follow(route) {
    this.route = route;
    void this.#update();
  }

  async reload() {
    if (this.signal.aborted) {
      return;
    }
    showNotice("");
    this.#loadedAt = Date.now();
    this.replies.expire("all");
    await this.#update();
  }

  /** Costly queries are repeated only for new results, and wait for a benchmark of this CPU. */
  async refresh() {
    updateAges();
    this.replies.expire("live");
    try {
      const { nodes } = await this.replies.live("nodes");
      this.#answeredAt = new Date();
      showNotice("");
      const hasNews = !isMeasuringOwnCpu(nodes) && (await this.#hasNewResults());
      await (hasNews || Date.now() - this.#loadedAt > LONGEST_KEPT_MS
        ? this.reload()
        : this.#update());
    } catch (error) {
      this.report(error);
    }
  }

  /** @param {unknown} error of something that has no region to show it in */
  report(error) {
    if (!this.#absorb(error, true)) {
      showNotice(error instanceof Error ? error.message : String(error));
    }
  }

  close() {
    this.#closer.abort();
  }

  async #update() {
    await Promise.all(this.#updaters.map((update) => update()));
  }

  async #findNewestResult() {
    return (await this.replies.live("results", { page_size: 1 })).results.at(0)?.id;
  }

  async #hasNewResults() {
    const [before, now] = await Promise.all([this.#newestResult, this.#findNewestResult()]);
    this.#newestResult = Promise.resolve(now);
    return now !== before;
  }

  /**
   * Deals with the errors that concern the whole page. In an outage, what is shown stays.
   * @param {unknown} error
   * @param {boolean} hasContent
   */
  #absorb(error, hasContent) {
    if (this.signal.aborted) {
      return true;
    }
    if (!(error instanceof ApiError)) {
      console.error(error);
      return false;
    }
    if (error.status === 401) {
      this.#askForToken();
      return true;
    }
    if (error.isOutage && hasContent) {
      showNotice(
        `benchd has not answered since ${this.#answeredAt.toLocaleString()}. Still trying.`,
      );
      return true;
    }
    return false;
  }
}
