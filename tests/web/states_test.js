// Signing in, and what is shown when there is nothing, or something is wrong. The workers are real.

import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";

import { launchBrowser } from "./support/browser.js";
import { Daemon } from "./support/daemon.js";
import { Visit } from "./support/visit.js";

const daemon = new Daemon(resolve(process.env.BENCHD_BUILD_DIR));
let browser, visit, page;

before(async () => {
  await daemon.start();
  browser = await launchBrowser();
  visit = await Visit.open(browser, daemon);
  page = visit.page;
});

after(async () => {
  await browser?.close();
  await daemon.remove();
});

async function signIn(token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

test("a shared link asks for a token, refuses a wrong one, and then shows its view", async () => {
  await visit.go("/compare");
  await signIn("wröng\u2603");
  await visit.sees("That token was refused");
  await signIn(await daemon.readToken("typed"));
  await visit.sees("Nothing to compare yet");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  visit.assertClean(/401/);
});

test("a link's token leaves the URL, and travels only in a header", async () => {
  const token = await daemon.readToken("linked");
  await visit.go(`token=${token}`);
  assert.equal(page.url(), `${daemon.url}#/fleet`);
  assert.equal(await visit.apiRequests.at(-1).headerValue("Authorization"), `Bearer ${token}`);
  assert.ok(visit.apiRequests.every((request) => !request.url().includes(token)));
  visit.assertClean();
});

test("each view of a new daemon says what to run", async () => {
  await visit.go("/fleet");
  await visit.sees("benchctl submit --suite quick");
  await page.getByRole("link", { name: /cpu ·/ }).click();
  await visit.sees("benchctl submit mixbench");
  await visit.sees("No results yet");
  await visit.go("/jobs");
  await visit.sees("No jobs yet");
  await visit.go("/variants");
  await visit.sees("--variant all");
  await visit.go("/history");
  await visit.sees("--tag commit=");
  await visit.go("/acceptance");
  await visit.sees("benchctl accept");
  visit.assertClean();
});

test("a drained node says so in the fleet", async () => {
  await daemon.benchctl("drain", "firmware");
  await visit.go("/fleet");
  assert.equal(await page.getByTitle("drained by firmware").first().innerText(), "drained");
  await daemon.benchctl("resume", "firmware");
  await visit.go("/fleet");
  assert.equal(await page.getByText("drained").count(), 0);
  visit.assertClean();
});

test("a node that is catching up is in reach, and no finding", async () => {
  await page.route("**/api/v1/nodes", async (route) => {
    const body = await (await route.fetch()).text();
    await route.fulfill({ body: body.replace("NODE_STATE_ONLINE", "NODE_STATE_CATCHING_UP") });
  });
  await visit.go("/fleet");
  await visit.sees("catching up");
  await visit.sees("No findings");
  assert.equal(await page.getByText("out of reach").count(), 0);
  await page.unrouteAll({ behavior: "wait" });
  visit.assertClean();
});

test("a link to nothing says so", async () => {
  for (const view of [
    "/job/0123abcd",
    "/result/0123abcd",
    "/device/0123abcd",
    "/acceptance/0123abcd",
    "/device/%3Cb%3E%",
  ]) {
    await visit.go(view);
    assert.match(await page.getByRole("alert").innerText(), /Not found/, view);
  }
  await visit.go("/constructor");
  await visit.sees("There is no such page");
  await visit.go("/compare?since=yesteryear");
  assert.match(await page.getByRole("alert").innerText(), /since/);
  visit.assertClean(/status of 40[04]/);
});

test("a real run's samples appear while it is measured, and again at its end", async () => {
  const words = [
    "--n",
    "2048",
    "--device",
    "cpu",
    "--target-error",
    "0.000001",
    "--max-time",
    "2s",
  ];
  const { jobs } = await daemon.benchctl(
    "submit",
    "nbody",
    ...words,
    "--repeat",
    "1000",
    "--detach",
  );
  await visit.go(`/job/${jobs[0].id}`);
  assert.ok((await visit.datasets("Progress"))[0].data.length > 0);
  await visit.card("Progress").getByRole("table").waitFor();
  await daemon.benchctl("cancel", jobs[0].id);
  const [samples] = await visit.datasets("Samples");
  const { results } = await daemon.benchctl("show", jobs[0].id);
  assert.deepEqual(
    samples.data.map(({ y }) => y),
    results[0].samples.seconds,
  );
  visit.assertClean();
});

test("in an outage a page keeps what it shows and says so, then recovers", async () => {
  await visit.go("/jobs");
  await daemon.stop();
  await visit.setHidden(false);
  await visit.sees(/benchd has not answered since.*benchctl dashboard.*new link/);
  assert.equal(await page.locator("tbody tr").count(), 1);

  await page.getByRole("link", { name: "Compare" }).click();
  await visit.sees("benchd does not answer");
  await daemon.start();
  await page.getByRole("button", { name: "Try again" }).click();
  await visit.card("Ranking").waitFor();
  assert.equal(await page.getByRole("status").textContent(), "");
  visit.assertClean(/ERR_CONNECTION/);
});

test("an old link leaves a good token in place", async () => {
  const old = await daemon.readToken("old");
  await daemon.benchctl("token", "revoke", "old");
  await visit.go(`token=${old}`);
  await visit.sees("That link has expired or was revoked");
  await visit.sees("Nodes online");
  await visit.go("/jobs");
  await visit.sees("Latest jobs");
  visit.assertClean(/401/);
});

test("an own benchmark claims no progress during its first run", async (t) => {
  const node = new Daemon(resolve(process.env.BENCHD_BUILD_DIR), ["--no-auth"]);
  t.after(() => node.remove());
  const gate = join(node.directory, "gate");
  node.write("benchd.toml", `workload_dirs = ["${node.directory}/own"]\nconfine_workers = false`);
  node.write("own/slow.toml", `command = ["sh", "-c", "until [ -e ${gate} ]; do sleep 0.1; done"]`);
  await node.start();
  const { jobs } = await node.benchctl("submit", "slow", "--max-time", "0.01", "--detach");
  const other = await Visit.open(browser, node);
  await other.go(`/job/${jobs[0].id}`);
  await other.sees("first run");
  assert.doesNotMatch(await other.card("Progress").innerText(), /%/);
  node.write("gate", "");
  await other.sees("nothing checked its output");
  other.assertClean();
});

test("a revoked token leads back to signing in", async () => {
  await daemon.benchctl("token", "revoke", "linked");
  await visit.setHidden(false);
  await visit.sees("That token was refused");
  visit.assertClean(/401/);
});
