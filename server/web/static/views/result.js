// One result by itself. It may have been imported, and so have no job.

import { toCsv } from "../core/csv.js";
import { regimeChoice, shortId } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { codeName } from "../core/words.js";
import { csvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ago, heading, placeOf } from "../ui/parts.js";
import { resultDetails } from "./result_details.js";

/** @param {Result} result */
function samplesCsv(result) {
  const times = result.samples?.seconds ?? [];
  return toCsv(times.length > 0 ? times.map((time, index) => ({ time, index })) : [undefined], {
    result_id: () => result.id,
    workload: () => result.workload,
    metric: () => result.headline?.metric,
    value: () => result.headline?.value,
    median_s: () => result.timing?.median_s,
    sample: (row) => row?.index,
    sample_s: (row) => row?.time,
  });
}

/** @param {Result} result */
function problemOf(result) {
  return { workload: result.workload, problem: result.problem_key, regime: regimeChoice(result) };
}

/** @param {import("../core/page.js").Page} page */
export function resultView(page) {
  return page.region(
    () => [page.replies.stored("results/", { with_words: true }, page.route.id)],
    ({ result, job_known: hasJob }) => [
      heading(
        `${result.workload} (${codeName(result)})`,
        [
          result.device &&
            h(
              "a",
              {
                href: linkTo("device", result.device.id, {
                  series: result.series_key,
                  regime: regimeChoice(result),
                }),
              },
              `${result.device.model}, ${placeOf(result)}`,
            ),
          " · ",
          ago(result.started_at),
        ],
        hasJob && h("a", { href: linkTo("job", result.job_id, { result: result.id }) }, "Its job"),
        h("a", { href: linkTo("compare", "", problemOf(result)) }, "Compare devices"),
        h(
          "a",
          { href: linkTo("variants", "", { ...problemOf(result), device: result.device?.id }) },
          "Compare variants",
        ),
        csvButton(page, `result-${shortId(result.id)}`, () => samplesCsv(result)),
      ),
      resultDetails(result),
    ],
  );
}
