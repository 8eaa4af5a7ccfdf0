// A browser tab on a daemon's dashboard, which fails its test on any error or outside request.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { settled } from "./browser.js";

// A page's file as it is in the source tree, so that an edit needs no build.
function serveSource(route) {
  const name = new URL(route.request().url()).pathname.slice(1) || "index.html";
  const path = fileURLToPath(new URL(`../../../server/web/static/${name}`, import.meta.url));
  return existsSync(path) ? route.fulfill({ path }) : route.fallback();
}

export class Visit {
  #complaints = [];
  apiRequests = [];

  static async open(browser, daemon, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(60_000);
    if (process.env.BENCHD_WEB_SOURCES) {
      await context.route(/\.(js|css)$|\/$/, serveSource);
    }
    return new Visit(await context.newPage(), daemon);
  }

  constructor(page, daemon) {
    this.page = page;
    this.daemon = daemon;
    page.on("pageerror", (error) => this.#complaints.push(error.stack));
    page.on("dialog", (dialog) => {
      this.#complaints.push(`a script ran: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) {
        this.#complaints.push(`${message.text()} at ${message.location().url}`);
      }
    });
    page.on("request", (request) => {
      const url = new URL(request.url());
      if (url.origin !== new URL(daemon.url).origin) {
        this.#complaints.push(`an outside request: ${url}`);
      } else if (url.pathname.startsWith("/api/")) {
        this.apiRequests.push(request);
      }
    });
  }

  // Loads the page afresh, as a link from elsewhere would.
  async go(fragment) {
    const url = `${this.daemon.url}#${fragment}`;
    if (this.page.url().startsWith(this.daemon.url)) {
      await this.page.evaluate((link) => history.replaceState(null, "", link), url);
      await this.page.reload();
    } else {
      await this.page.goto(url);
    }
    await settled(this.page);
  }

  card(title) {
    return this.page.getByRole("region", { name: title, exact: true });
  }

  sees(text) {
    return this.page.getByText(text).first().waitFor();
  }

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  async csvLines() {
    const { name, bytes } = await this.download(
      this.page.getByRole("button", { name: "Download CSV" }),
    );
    assert.match(name, /^benchd-.*\.csv$/);
    return String(bytes).trimEnd().split(/\r?\n/);
  }

  // What Chart.js was given for the first chart of a card.
  datasets(title) {
    return this.card(title)
      .locator("canvas")
      .first()
      .evaluate((canvas) =>
        Chart.getChart(canvas).data.datasets.map(({ label, data }) => ({ label, data })),
      );
  }

  // As the page does by itself every 30 seconds.
  refresh() {
    return this.setHidden(false);
  }

  // A headless tab is always visible, so it is told otherwise.
  setHidden(isHidden) {
    return this.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, isHidden);
  }

  // Chromium itself logs each failed request, so a test that causes one names it.
  assertClean(expected = /^$/) {
    assert.deepEqual(
      this.#complaints.splice(0).filter((text) => !expected.test(text)),
      [],
    );
  }
}
