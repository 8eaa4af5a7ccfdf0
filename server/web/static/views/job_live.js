// A job while it waits and runs, drawn from its events.

import { samplesChart, timelineCharts } from "../charts/samples.js";
import { followJob } from "../core/events.js";
import { count, percent, word } from "../core/format.js";
import { codeName, workloadNamed } from "../core/words.js";
import { h, replaceKeepingPlace } from "../ui/dom.js";
import { card, note, progressBar } from "../ui/parts.js";
import { isActive } from "./job_table.js";
import { resultTable } from "./result_table.js";

// The browser may share its cores with a job on the CPU, and a chart is the dearest thing it draws.
const REDRAW_MS = 1000;
const CPU_CHART_REDRAW_MS = 10_000;
const GATHER_MS = 500;
const SHOWN_RESULTS = 8;

/**
 * @typedef {object} Live
 * @property {Job} job
 * @property {number} done
 * @property {Result[]} latest
 * @property {JobEvent["current_case"]} [running]
 * @property {JobEvent["progress"]} [progress]
 * @property {number[]} samples
 * @property {TimelinePoint[]} timeline
 */

/**
 * @param {Live} live
 * @param {JobEvent} event
 */
function record(live, event) {
  live.job = event.job ?? live.job;
  live.running = event.current_case ?? live.running;
  live.progress = event.progress ?? live.progress;
  live.samples.push(...(event.samples?.seconds ?? []));
  if (event.timeline_point) {
    live.timeline.push(event.timeline_point);
  }
  if (event.result) {
    const latest = [event.result, ...live.latest].slice(0, SHOWN_RESULTS);
    Object.assign(live, {
      done: live.done + 1,
      latest,
      running: undefined,
      progress: undefined,
      samples: [],
      timeline: [],
    });
  }
}

/** @param {Live} live */
function status({ job, done, running, progress }) {
  if (word(job.state) === "queued") {
    return h(
      "p",
      {},
      job.jobs_ahead
        ? `Waiting behind ${count(job.jobs_ahead, "job")}.`
        : "Waiting for its device.",
    );
  }
  // It is not done until it has ended.
  const fraction = Math.min((done + (progress?.fraction ?? 0)) / (job.case_count || 1), 0.99);
  const doing = [running && codeName(running), progress?.stage].filter(Boolean).join(": ");
  return [
    h(
      "p.spread",
      {},
      h(
        "span",
        {},
        h("strong", {}, `Case ${Math.min(done + 1, job.case_count)} of ${job.case_count}`),
        " ",
        doing,
      ),
      fraction > 0 && h("strong", {}, percent(fraction)),
    ),
    progressBar(fraction, "Progress"),
  ];
}

/** @param {Live} live */
function plots({ job, done, samples, timeline }) {
  return timeline.length > 1
    ? timelineCharts(timeline, workloadNamed(job.workload)?.metrics.at(0)?.unit ?? "")
    : samples.length > 0 && [note(`Samples of case ${done + 1}`), samplesChart([...samples])];
}

/**
 * Runs `action` soon after it is asked to, but at most once a period.
 * @param {() => number} periodMs
 * @param {() => void} action
 */
function throttled(periodMs, action) {
  let isDue = false;
  let lastAt = -Infinity;
  return () => {
    if (!isDue) {
      isDue = true;
      setTimeout(
        () => {
          [isDue, lastAt] = [false, performance.now()];
          action();
        },
        Math.max(GATHER_MS, lastAt + periodMs() - performance.now()),
      );
    }
  };
}

/**
 * @param {import("../core/page.js").Page} page
 * @param {Job} job
 */
export function liveCard(page, job) {
  /** @type {Live} */
  const live = { job, done: 0, latest: [], samples: [], timeline: [] };
  const [statusBox, plotBox, resultBox] = [h("div", {}, status(live)), h("div"), h("div")];
  const drawStatus = throttled(
    () => REDRAW_MS,
    () => replaceKeepingPlace(statusBox, () => status(live)),
  );
  let drawings = 0;
  // The first few come quickly, so that there is something to see.
  const plotPeriodMs = () =>
    job.device.name === "cpu"
      ? Math.min(REDRAW_MS * 2 ** drawings, CPU_CHART_REDRAW_MS)
      : REDRAW_MS;
  const drawPlots = throttled(plotPeriodMs, () => {
    // Between cases the last chart stays, or the page would jump.
    const fresh = plots(live);
    if (fresh) {
      drawings += 1;
      replaceKeepingPlace(plotBox, () => fresh);
    }
  });
  const drawResults = throttled(
    () => REDRAW_MS,
    () => replaceKeepingPlace(resultBox, () => resultTable(live.latest)),
  );

  followJob(job.id, page.signal, (event) => {
    const hasStarted = event.job && isActive(event.job) && event.job.state !== live.job.state;
    record(live, event);
    drawStatus();
    if (event.result) {
      drawResults();
    } else if (event.samples ?? event.timeline_point) {
      drawPlots();
    } else if (hasStarted) {
      void page.reload();
    }
  }).then(
    () => page.reload(),
    (error) => page.report(error),
  );
  return card("Progress", undefined, statusBox, plotBox, resultBox);
}
