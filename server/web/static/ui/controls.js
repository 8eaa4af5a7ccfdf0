import { request } from "../core/api.js";
import { linkWith } from "../core/route.js";
import { h } from "./dom.js";

/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {[value: string, text: string]} Option */

/** @type {Option[]} */
export const PERIODS = [
  ["", "All time"],
  ["24h", "Last day"],
  ["7d", "Last week"],
  ["30d", "Last 30 days"],
  ["365d", "Last year"],
];

/**
 * A menu whose choice is kept in the URL.
 * @param {string} label
 * @param {Option[]} options
 * @param {string} chosen
 * @param {(value: string) => Query} changes
 */
export function chooser(label, options, chosen, changes) {
  const listed = options.some(([value]) => value === chosen)
    ? options
    : [...options, [chosen, chosen]];
  /** @param {Event} event */
  const change = (event) => {
    location.hash = linkWith(changes(/** @type {HTMLSelectElement} */ (event.target).value));
  };
  return h(
    "label.chooser",
    {},
    h("span", {}, label),
    h(
      "select",
      { change, "aria-label": label },
      listed.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    ),
  );
}

/**
 * @param {Page} page
 * @param {string} name of the file, without its extension
 * @param {() => Blob | Promise<Blob>} contents
 */
export function csvButton(page, name, contents) {
  async function click() {
    try {
      const href = URL.createObjectURL(await contents());
      h("a", { href, download: `benchd-${name}.csv` }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      page.report(error);
    }
  }
  return h("button", { type: "button", click }, "Download CSV");
}

/**
 * The same, for a list that the daemon writes.
 * @param {Page} page
 * @param {string} name
 * @param {"jobs" | "results" | "series"} route
 * @param {Query} query
 */
export function listCsvButton(page, name, route, query) {
  return csvButton(page, name, async () =>
    (await request(route, { ...query, format: "csv" }, page.signal)).blob(),
  );
}

/** @param {string} command */
export function copyable(command) {
  const code = h("code", {}, command);
  const button = h("button", { type: "button", click: copy }, "Copy");
  async function copy() {
    getSelection()?.selectAllChildren(code);
    // Pages have the clipboard only over TLS or on loopback.
    button.textContent = await Promise.resolve(command)
      .then((text) => navigator.clipboard.writeText(text))
      .then(
        () => "Copied",
        () => "Selected",
      );
  }
  return h("div.command", {}, code, button);
}
