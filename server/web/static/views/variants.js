// Which variant is fastest on one device: on one problem, and over a workload's problems.

import { onAllNodes } from "../core/command.js";
import { count, naturally, varyingNames } from "../core/format.js";
import { groupBy, uniqueBy } from "../core/lists.js";
import { linkTo, linkWith } from "../core/route.js";
import { codeName, settings, workloadNamed } from "../core/words.js";
import { REGIMES, byText, chooser, csvButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card, chips, emptyState, heading, note, placeOf } from "../ui/parts.js";
import { heatMap, mostContested } from "./heat_map.js";
import {
  latestResult,
  noteIfCut,
  problemChooser,
  problemNamer,
  scopeOf,
  workloadChooser,
} from "./problem_choice.js";
import { contenderVerdict, rankingsCsv, variantBars } from "./ranking.js";

/** @typedef {import("../core/page.js").Page} Page */

const MOST_COLUMNS = 24;

/**
 * Names a variant by what tells it from its rivals, which may be only its number of threads.
 * @param {Ranking[]} rankings of one workload
 * @returns {(rival: Contender) => string}
 */
function rivalNamer(rankings) {
  const { workload } = rankings[0].problem;
  const codes = uniqueBy(
    rankings.flatMap(({ contenders }) => contenders),
    (one) => `${one.platform} ${codeName(one)}`,
  );
  const telling = new Set(
    rankings
      .flatMap(({ contenders }) => [...groupBy(contenders, (one) => codeName(one)).values()])
      .flatMap((alike) => varyingNames(alike.map((one) => one.execution_params))),
  );
  return (rival) =>
    [
      codeName(rival, [...codes, { ...rival, variant: "" }]),
      ...settings({ workload, params: rival.execution_params }, [...telling]),
    ].join(" ");
}

/**
 * @param {Ranking} ranking
 * @param {Ranking[]} rankings
 * @param {SeriesSummary[]} tried every series of that problem on the device
 */
function barsCard(ranking, rankings, tried) {
  const { problem, contenders } = ranking;
  const [best] = contenders;
  const nameOf = rivalNamer([ranking]);
  const unsound = uniqueBy(tried, (series) => codeName(series)).filter(
    (series) => !contenders.some((contender) => codeName(contender) === codeName(series)),
  );
  return card(
    "Side by side",
    problemChooser(rankings, problem),
    (best.needs_attention || best.unconfirmed_drop) &&
      h("p", {}, "This device: ", contenderVerdict(best, ""), " ", best.verdict_reason),
    h("p", {}, chips(settings(problem))),
    variantBars(ranking, nameOf, workloadNamed(problem.workload)?.baseline_variant),
    unsound.length > 0 &&
      h(
        "p",
        {},
        h("span.badge.bad", {}, "no valid run"),
        unsound.map((series) => [
          " ",
          h(
            "a",
            { href: linkTo("device", series.device.id, { series: series.series_key }) },
            codeName(series),
          ),
        ]),
      ),
    note(
      `${problem.direction.includes("LOWER") ? "Shorter" : "Longer"} is better; the whiskers are the 95% interval of the median. `,
      contenders.length === 1 && "Submit it with --variant all to see its rivals.",
    ),
  );
}

/** @param {Replies["compare"]} reply */
function studyCard(reply) {
  const contested = reply.rankings.filter(({ contenders }) => contenders.length > 1);
  if (contested.length < 2) {
    return noteIfCut(reply);
  }
  const [
    {
      problem: { workload },
      contenders: [{ device }],
    },
  ] = contested;
  const everyone = contested.flatMap(({ contenders }) => contenders);
  const [nameOf, titleOf] = [rivalNamer(contested), problemNamer(contested)];
  const columns = contested
    .map(({ problem, contenders }) => ({
      title: titleOf(problem),
      choice: { problem: problem.problem_key },
      shares: new Map(contenders.map((one) => [nameOf(one), one.ratio])),
    }))
    .sort((a, b) => naturally(a.title, b.title));
  const rows = Array.from(new Set(everyone.map(nameOf)), (name) => ({ key: name, head: name }));
  return card(
    "Variants by problems",
    undefined,
    heatMap(
      `${workload} on ${device.model}: speed as a share of the best`,
      "Variant",
      columns.slice(0, MOST_COLUMNS),
      rows,
    ),
    note(
      "Speed as a share of the best in each column. ",
      columns.length > MOST_COLUMNS &&
        `These are the first ${MOST_COLUMNS} of ${count(columns.length, "problem")}; the CSV has all.`,
    ),
    noteIfCut(reply),
  );
}

/**
 * @param {Replies["compare"] | undefined} reply
 * @param {string} command
 */
function nothingToShow(reply, command) {
  return card(
    "Side by side",
    undefined,
    reply?.rankings.length
      ? emptyState(
          "This device has no valid run of that problem",
          h("a", { href: linkWith({ problem: "" }) }, "Show another problem"),
        )
      : emptyState("No valid result matches", "Run every variant of a workload:", command),
  );
}

/** @param {Page} page */
function studyOf(page) {
  const { replies } = page;
  // What the URL leaves open comes from the newest result that fits the rest of it.
  async function subject() {
    const { workload, device } = page.route.query;
    if (workload && device) {
      return { workload, device };
    }
    const latest = await latestResult(page, { workload, device });
    return latest?.device && { workload: latest.workload, device: latest.device.id };
  }
  /** @param {number} [most] */
  async function study(most) {
    const about = await subject();
    return about && replies.rankings({ ...scopeOf(page), ...about, every_series: true }, most);
  }
  async function chosen() {
    const { route } = page;
    const { rankings = [] } = (await study()) ?? {};
    const { problem: key } = route.query;
    const fitting = rankings.filter(({ problem }) => !key || problem.problem_key === key);
    const ranking = fitting.length > 0 ? mostContested(fitting) : undefined;
    if (ranking) {
      page.pin(route, { ...(await subject()), problem: ranking.problem.problem_key });
    }
    return ranking;
  }
  async function tried() {
    const [about, ranking] = await Promise.all([subject(), chosen()]);
    const query = { ...scopeOf(page), ...about, problem_key: ranking?.problem.problem_key };
    return ranking && replies.stored("contents/series", query);
  }
  async function rivalDevices() {
    const about = await subject();
    return about && replies.rankings({ ...scopeOf(page), workload: about.workload });
  }
  return { study, chosen, tried, rivalDevices };
}

/** @param {Page} page */
export function variantsView(page) {
  const { study, chosen, tried, rivalDevices } = studyOf(page);
  /**
   * @param {Replies["contents"]} contents
   * @param {Replies["compare"] | undefined} everywhere
   * @param {Ranking | undefined} ranking
   * @param {Words} query
   */
  function header(contents, everywhere, ranking, { workload = "", device = "", regime = "" }) {
    const owners = uniqueBy(
      [ranking ?? [], everywhere?.rankings ?? []].flat().flatMap(({ contenders }) => contenders),
      (owner) => owner.device.id,
    );
    return heading(
      "Variants",
      "The same problem on one device, by every implementation",
      workloadChooser(contents, workload, { device: "" }),
      owners.length > 0 &&
        chooser(
          "Device",
          byText(
            owners.map((owner) => [owner.device.id, `${placeOf(owner)}: ${owner.device.model}`]),
          ),
          device,
          (value) => ({ device: value }),
        ),
      chooser("Regime", REGIMES, regime, (value) => ({
        regime: value,
        workload: "",
        device: "",
        problem: "",
      })),
      csvButton(page, "variants", async () => rankingsCsv((await study(Infinity))?.rankings ?? [])),
    );
  }
  const workloads = () => page.replies.stored("contents", { ...scopeOf(page), status: "ok" });
  const command = async () =>
    onAllNodes("benchctl submit gemm --variant all", (await page.replies.live("nodes")).nodes);
  return [
    page.region(() => [workloads(), rivalDevices(), chosen(), page.route.query], header, {
      quiet: true,
    }),
    page.region(
      () => [chosen(), study(), tried(), command()],
      (ranking, reply, listed, first) =>
        ranking && reply
          ? [barsCard(ranking, reply.rankings, listed?.series ?? []), studyCard(reply)]
          : nothingToShow(reply, first),
    ),
  ];
}
