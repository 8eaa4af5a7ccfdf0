// A browser for a file of tests, and a fresh daemon and tab for each test that asks.

import { resolve } from "node:path";
import { after, before } from "node:test";

import { launchBrowser } from "./browser.js";
import { Daemon } from "./daemon.js";
import { Visit } from "./visit.js";

export const build = resolve(process.env.BENCHD_BUILD_DIR);
let browser;

before(async () => {
  browser = await launchBrowser();
});

after(() => browser?.close());

// `expected` matches the complaints of Chromium that the test causes on purpose.
export async function open(
  t,
  { daemon = Daemon.withFakeHardware(build), expected, ...options } = {},
) {
  await daemon.start();
  const visit = await Visit.open(browser, daemon, options);
  t.after(async () => {
    await visit.page.context().close();
    await daemon.remove();
    visit.assertClean(expected);
  });
  return { daemon, visit, page: visit.page, home: await daemon.home() };
}
