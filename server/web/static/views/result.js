// One result by itself. It may have been imported, and so have no job.

import { toCsv } from "../core/csv.js";
import { shortId } from "../core/format.js";
import { linkTo } from "../core/route.js";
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

/** @param {import("../core/page.js").Page} page */
export function resultView(page) {
  return page.region(
    () => [page.replies.stored("results/", {}, page.route.id)],
    ({ result }) => [
      heading(
        `${result.workload} (${result.backend}/${result.variant})`,
        [
          result.device &&
            h(
              "a",
              { href: linkTo("device", result.device.id, { series: result.series_key }) },
              `${result.device.model}, ${placeOf(result)}`,
            ),
          " · ",
          ago(result.started_at),
        ],
        result.job_id &&
          !result.flags.includes("imported") &&
          h("a", { href: linkTo("job", result.job_id, { result: result.id }) }, "Its job"),
        h("a", { href: linkTo("compare", "", { problem: result.problem_key }) }, "Compare devices"),
        csvButton(page, `result-${shortId(result.id)}`, () => samplesCsv(result)),
      ),
      resultDetails(result),
    ],
  );
}
