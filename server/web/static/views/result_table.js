import { boundName, percent, quantity, seconds, varyingNames } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { codeName, distinguisher } from "../core/words.js";
import { h } from "../ui/dom.js";
import { flagChips, trustBadge } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { uncertainty } from "./result_details.js";

/**
 * A row for each result, and a column for each parameter that differs.
 * @param {Result[]} results
 * @param {(result: Result) => string} [linkOf] where its name leads, if not to its own page
 * @param {string} [chosenId]
 */
export function resultTable(results, linkOf, chosenId) {
  const tell = distinguisher(results);
  /** @param {Result} result */
  const ownPage = ({ id }) => linkTo("result", id);
  const swept = varyingNames(results.map((result) => result.params)).map((name) => ({
    title: name,
    cell: (/** @type {Result} */ result) => tell(result, [name]).slice(`${name}=`.length),
  }));
  return table(
    results,
    [
      {
        title: "Case",
        cell: (result) => h("a", { href: (linkOf ?? ownPage)(result) }, codeName(result)),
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
      {
        title: "Result",
        cell: (result) => [
          trustBadge(result),
          " ",
          flagChips(result.words.flags.filter(({ name }) => name !== result.words.label)),
        ],
      },
      {
        title: "Page",
        cell: (result) => linkOf && h("a", { href: ownPage(result) }, "Open"),
        kind: "number",
      },
    ],
    (result) => result.id === chosenId,
  );
}
