// CSV as benchctl writes it: RFC 4180, with numbers in base units.

/** @typedef {string | number | boolean | undefined} Cell */

/** @param {Cell} cell */
function field(cell) {
  if (typeof cell !== "string") {
    return String(cell ?? "");
  }
  const isFormula = /^(\s*[=+\-@]|[\t\r])/.test(cell) && !/^[+-]?\d+(\.\d+)?$/.test(cell);
  const text = isFormula ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * @template T
 * @param {T[]} rows
 * @param {Record<string, (row: T) => Cell>} columns by title
 */
export function toCsv(rows, columns) {
  const cells = rows.map((row) => Object.values(columns).map((read) => read(row)));
  const lines = [Object.keys(columns), ...cells].map((line) => `${line.map(field).join(",")}\r\n`);
  return new Blob(lines, { type: "text/csv" });
}
