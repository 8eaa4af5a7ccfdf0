// One open view. Its regions load, fail and refresh apart, so a slow query holds up only its own.

import { element, h, replaceKeepingPlace } from "../ui/dom.js";
import { errorState, updateAges } from "../ui/parts.js";
import { ApiError } from "./api.js";
import { ReplyCache } from "./replies.js";
import { currentRoute, linkWith } from "./route.js";
import { learnWords } from "./words.js";

const LONGEST_KEPT_MS = 600_000;
const HOUR_MS = 3_600_000;

/** @param {string} text empty to clear it */
export function showNotice(text) {
  const notice = element("#notice");
  if (notice.textContent !== text) {
    notice.textContent = text;
  }
}

/** @param {Date} since */
function outageNotice(since) {
  return (
    `benchd has not answered since ${since.toLocaleString()}, so this page may be out of date. ` +
    "Still trying. If it was restarted without --http, this address is gone: " +
    "run “benchctl dashboard” for a new link."
  );
}

/** @param {FleetNode[]} nodes */
function isMeasuringOwnCpu(nodes) {
  const devices = nodes.find((node) => node.local)?.devices ?? [];
  return devices.some(({ name, state }) => name === "cpu" && state === "DEVICE_STATE_BUSY");
}

/** @type {(a: import("./route.js").Route, b: import("./route.js").Route) => boolean} */
const isSameRoute = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Page {
  #closer = new AbortController();
  signal = this.#closer.signal;
  replies = new ReplyCache(this.signal, (hasAnswered) => this.#noteContact(hasAnswered));
  /** @type {((isNewChoice: boolean) => Promise<void>)[]} */
  #updaters = [];
  #askForToken;
  #revision = this.#findRevision().catch(() => undefined);
  #loadedAt = Date.now();
  #answeredAt = new Date();
  #isCutOff = false;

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
   * An element that shows `render(...inputs)`, and is drawn again when an input changes,
   * and every hour.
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
    const update = async (isNewChoice = false) => {
      const turn = ++turns;
      if (isNewChoice) {
        // Which hides what it shows of the old choice.
        region.ariaBusy = "true";
      }
      try {
        const [values] = await Promise.all([
          Promise.resolve(inputs()).then((all) => Promise.all(/** @type {unknown[]} */ (all))),
          this.#learnWords(),
        ]);
        // A verdict grows old though no reply changes.
        const state = [...values, Math.floor(Date.now() / HOUR_MS)];
        const isShown = shown?.every((value, index) => value === state[index]);
        if (turn === turns && !this.signal.aborted && !isShown) {
          replaceKeepingPlace(region, () => render(.../** @type {any} */ (values)));
          shown = state;
        }
      } catch (error) {
        if (turn === turns && !this.#absorb(error)) {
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
    // A costly query may take long anyway, so a cheap one tells of an outage.
    this.replies.expire("live");
    this.#findRevision().catch(() => undefined);
    void this.#update(true);
  }

  /**
   * Writes what the view has chosen by itself into the URL, so that neither a new result nor a
   * copied link changes it.
   * @param {import("./route.js").Route} route for which it was chosen
   * @param {Query} choices
   */
  pin(route, choices) {
    if (route === this.route && !this.signal.aborted && isSameRoute(route, currentRoute())) {
      history.replaceState(null, "", linkWith(choices));
      Object.assign(route.query, currentRoute().query);
    }
  }

  async reload() {
    if (this.signal.aborted) {
      return;
    }
    this.#loadedAt = Date.now();
    this.replies.expire("all");
    await this.#update();
  }

  /** Costly queries are repeated only after a change, and new results wait for this CPU's job. */
  async refresh() {
    updateAges();
    this.replies.expire("live");
    try {
      const { nodes } = await this.replies.live("nodes");
      if (this.#isCutOff) {
        return;
      }
      showNotice("");
      const hasNews = await this.#hasChanged(isMeasuringOwnCpu(nodes));
      await (hasNews || Date.now() - this.#loadedAt > LONGEST_KEPT_MS
        ? this.reload()
        : this.#update());
    } catch (error) {
      this.report(error);
    }
  }

  /** @param {unknown} error of something that has no region to show it in */
  report(error) {
    if (!this.#absorb(error) && !this.#isCutOff) {
      showNotice(error instanceof Error ? error.message : String(error));
    }
  }

  close() {
    this.#closer.abort();
  }

  async #update(isNewChoice = false) {
    await Promise.all(this.#updaters.map((update) => update(isNewChoice)));
  }

  // Without them a view shows codes, which is better than nothing.
  async #learnWords() {
    await Promise.all([this.replies.stored("workloads"), this.replies.stored("glossary")]).then(
      ([{ workloads }, { flags }]) => learnWords(workloads, flags),
      () => undefined,
    );
  }

  async #findRevision() {
    return (await this.replies.live("revision")).revision;
  }

  /** @param {boolean} resultsWait whether only baselines and devices count */
  async #hasChanged(resultsWait) {
    const [before, now] = await Promise.all([this.#revision, this.#findRevision()]);
    if (resultsWait ? now.split("-")[1] === before?.split("-")[1] : now === before) {
      return false;
    }
    this.#revision = Promise.resolve(now);
    return true;
  }

  /** @param {boolean} hasAnswered */
  #noteContact(hasAnswered) {
    if (this.signal.aborted) {
      return;
    }
    if (hasAnswered) {
      this.#answeredAt = new Date();
    }
    if (this.#isCutOff === hasAnswered) {
      this.#isCutOff = !hasAnswered;
      showNotice(hasAnswered ? "" : outageNotice(this.#answeredAt));
    }
  }

  /**
   * Deals with the errors that concern the whole page.
   * @param {unknown} error
   */
  #absorb(error) {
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
    return false;
  }
}
