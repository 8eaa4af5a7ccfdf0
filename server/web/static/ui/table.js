import { h } from "./dom.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {Child} title
 * @property {(row: T) => Child} cell
 * @property {string} [kind] classes of its cells: "number", or "minor" to give way on a phone
 */

/**
 * @template T
 * @param {T[]} rows
 * @param {Column<T>[]} columns those that no row fills are left out
 * @param {(row: T) => boolean} [isChosen]
 */
export function table(rows, columns, isChosen) {
  const filled = columns
    .map(({ title, cell, kind = "" }) => ({ title, kind, cells: rows.map(cell) }))
    .filter(({ cells }) => cells.flat().some((cell) => cell || cell === 0));
  const head = h(
    "tr",
    {},
    filled.map(({ title, kind }) => h(`th.${kind}`, { scope: "col" }, title)),
  );
  const body = rows.map((row, index) =>
    h(
      "tr",
      { "aria-current": isChosen?.(row) },
      filled.map(({ kind, cells }) => h(`td.${kind}`, {}, cells[index])),
    ),
  );
  return h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}
