import { boundName, percent, quantity, seconds, shortValue, varyingNames } from "../core/format.js";
import { h } from "../ui/dom.js";
import { chips } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { statusBadge, uncertainty } from "./result_details.js";

/**
 * A row for each result, and a column for each parameter that differs.
 * @param {Result[]} results
 * @param {(result: Result) => string} linkOf
 * @param {string} [chosenId]
 */
export function resultTable(results, linkOf, chosenId) {
  const swept = varyingNames(results.map((result) => result.params)).map((name) => ({
    title: name,
    cell: (/** @type {Result} */ result) => shortValue(result.params[name] ?? ""),
  }));
  return table(
    results,
    [
      {
        title: "Case",
        cell: (result) => h("a", { href: linkOf(result) }, `${result.backend}/${result.variant}`),
      },
      ...swept,
      {
        title: "Time",
        cell: ({ timing }) => timing && seconds(timing.median_s),
        kind: "number.minor",
      },
      { title: "Interval", cell: ({ timing }) => uncertainty(timing), kind: "number.minor" },
      {
        title: "Headline",
        cell: ({ headline }) => headline && quantity(headline.value, headline.unit),
        kind: "number",
      },
      {
        title: "Roofline",
        cell: ({ roofline }) => roofline && `${percent(roofline.share)} ${boundName(roofline)}`,
        kind: "number.minor",
      },
      { title: "Result", cell: (result) => [statusBadge(result), " ", chips(result.flags)] },
    ],
    (result) => result.id === chosenId,
  );
}
