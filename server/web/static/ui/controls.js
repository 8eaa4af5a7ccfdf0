import { request } from "../core/api.js";
import { naturally } from "../core/format.js";
import { linkWith } from "../core/route.js";
import { download, h } from "./dom.js";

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

/** @type {Option[]} */
export const REGIMES = [
  ["", "Bursts"],
  ["sustained", "Soaks"],
];

/**
 * @param {string[]} names
 * @returns {Option[]}
 */
export function optionsOf(names) {
  return names.map((name) => [name, name]);
}

/** @param {Option[]} options */
export function byText(options) {
  return options.toSorted(([, a], [, b]) => naturally(a, b));
}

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
 * @param {string} label
 * @param {string} fileName
 * @param {() => Blob | Promise<Blob>} contents
 */
export function downloadButton(page, label, fileName, contents) {
  async function click() {
    try {
      download(await contents(), fileName);
    } catch (error) {
      page.report(error);
    }
  }
  return h("button", { type: "button", click }, label);
}

/**
 * @param {Page} page
 * @param {string} name of the file, without its extension
 * @param {() => Blob | Promise<Blob>} contents
 */
export function csvButton(page, name, contents) {
  return downloadButton(page, "Download CSV", `${name}.csv`, contents);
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
