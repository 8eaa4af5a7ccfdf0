// Each node's newest acceptance test, and one of them check by check.

import { timelineCharts } from "../charts/samples.js";
import { ApiError, request } from "../core/api.js";
import { onAllNodes } from "../core/command.js";
import { shortId, word } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { copyable, downloadButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ago, badge, card, emptyState, heading, placeOf, toneOf } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {import("../core/page.js").Page} Page */

/**
 * @param {Page} page
 * @param {string} name
 * @param {Query} query
 */
function reportButton(page, name, query) {
  return downloadButton(page, "Download the report", `${name}.html`, async () =>
    (await request("acceptance/report", query, page.signal)).blob(),
  );
}

/**
 * @param {Page} page
 * @param {Acceptance[]} tests
 * @param {FleetNode[]} nodes
 */
function overview(page, tests, nodes) {
  const rows = nodes
    .map((node) => ({ node, test: tests.find(({ node_id: id }) => id === node.id) }))
    .sort((a, b) => Number(hasFailed(b.test)) - Number(hasFailed(a.test)));
  return [
    heading(
      "Acceptance",
      "Each node's newest test of its hardware",
      tests.length > 0 && reportButton(page, "acceptance", {}),
    ),
    card(
      "Nodes",
      undefined,
      tests.length === 0
        ? emptyState(
            "No node has been tested",
            "This takes about a minute:",
            onAllNodes("benchctl accept", nodes),
          )
        : table(rows, [
            {
              title: "Node",
              cell: ({ node, test }) =>
                test ? h("a", { href: linkTo("acceptance", node.id) }, node.name) : node.name,
            },
            { title: "Outcome", cell: ({ test }) => badge(test?.outcome ?? "not tested") },
            { title: "Summary", cell: ({ test }) => test?.summary, kind: "minor" },
            { title: "Level", cell: ({ test }) => test?.level, kind: "minor" },
            { title: "Began", cell: ({ test }) => ago(test?.started_at), kind: "number" },
          ]),
    ),
  ];
}

/** @param {{outcome: string} | undefined} judged */
export function hasFailed(judged) {
  return word(judged?.outcome ?? "") === "failed";
}

/** @param {AcceptanceCheck} check */
function failureCard({ device, name, finding, remedy, command }) {
  return card(
    `${device?.name ?? "node"}: ${name}`,
    badge("failed"),
    h("p", {}, finding),
    remedy && h("p", {}, h("strong", {}, "What to do: "), remedy),
    command && copyable(command),
  );
}

/** @param {AcceptanceCheck[]} checks */
function checksCard(checks) {
  return card(
    "Checks",
    undefined,
    table(checks, [
      {
        title: "Check",
        cell: ({ device, name, result_id: id }) => [
          h("small", {}, device?.name ?? "node"),
          " ",
          id ? h("a", { href: linkTo("result", id) }, name) : name,
        ],
      },
      { title: "Outcome", cell: ({ outcome }) => badge(outcome) },
      { title: "Finding, and its limit", cell: ({ finding }) => finding },
    ]),
  );
}

/**
 * @param {Page} page
 * @param {Acceptance} test
 */
function oneTest(page, test) {
  const { node, node_id: id, request_id: submission, outcome, checks, results } = test;
  const burns = results.filter((result) => result.workload === "burn");
  return [
    heading(
      `Acceptance of ${node}`,
      [
        `Level ${test.level} · began `,
        ago(test.started_at),
        test.expected && ` · expected: ${test.expected}`,
      ],
      reportButton(page, `acceptance-${shortId(id)}`, { node: id, request_id: submission }),
    ),
    h(`p.alert.${toneOf(outcome)}`, {}, badge(outcome), " ", h("strong", {}, test.summary)),
    checks.filter(hasFailed).map(failureCard),
    checksCard(checks),
    burns.map(
      ({ timeline, headline, ...owner }) =>
        timeline &&
        timeline.points.length > 1 &&
        card(
          `Under load: ${placeOf(owner)}`,
          undefined,
          timelineCharts(timeline.points, headline?.unit ?? ""),
        ),
    ),
  ];
}

/** @param {Page} page */
export function acceptanceView(page) {
  const {
    replies,
    route: { id },
  } = page;
  if (!id) {
    return page.region(
      () => [replies.stored("acceptance"), replies.live("nodes")],
      (tests, fleet) => overview(page, tests.nodes, fleet.nodes),
    );
  }
  async function newest() {
    const { nodes } = await replies.stored("acceptance", { node: id, with_results: true });
    if (nodes.length === 0) {
      throw new ApiError(404, "This node has had no acceptance test; benchctl accept runs one.");
    }
    return nodes[0];
  }
  return page.region(
    () => [newest()],
    (test) => oneTest(page, test),
  );
}
