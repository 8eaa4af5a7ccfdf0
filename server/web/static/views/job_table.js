import { ifKnown, seconds, shortId, word } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { h } from "../ui/dom.js";
import { ago, badge, placeOf, progressBar } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @param {Job} job */
export function isActive(job) {
  return ["queued", "running"].includes(word(job.state));
}

/** @param {Job} job */
export function duration({ started_at: start, finished_at: end }) {
  return start && ifKnown(end, (time) => seconds((Date.parse(time) - Date.parse(start)) / 1000));
}

/** @param {Job} job */
function cases(job) {
  const text = `${job.result_count} of ${job.case_count}`;
  return word(job.state) === "running"
    ? h("span.meter", {}, progressBar(job.result_count / (job.case_count || 1), "Cases done"), text)
    : text;
}

/** @param {Job[]} jobs */
export function jobTable(jobs) {
  return table(jobs, [
    {
      title: "Job",
      cell: (job) =>
        h(
          "a",
          { href: linkTo("job", job.id) },
          job.workload,
          " ",
          h("small.id", {}, shortId(job.id)),
        ),
    },
    { title: "State", cell: (job) => badge(job.state) },
    { title: "Where", cell: placeOf },
    { title: "Suite", cell: (job) => job.spec.suite, kind: "minor" },
    { title: "By", cell: (job) => job.submitted_by, kind: "minor" },
    { title: "Cases", cell: cases, kind: "number" },
    { title: "Took", cell: duration, kind: "number.minor" },
    { title: "Submitted", cell: (job) => ago(job.submitted_at), kind: "number.minor" },
  ]);
}
