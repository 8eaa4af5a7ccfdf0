// usage: run.sh screenshot BUILD_DIR OUTPUT.png MODEL EXPORT.jsonl...
// Imports exported results into a new daemon, and pictures the device whose model contains MODEL.

import { resolve } from "node:path";

import { launchBrowser } from "./support/browser.js";
import { Daemon } from "./support/daemon.js";
import { Visit } from "./support/visit.js";

const [build, path, model, ...files] = process.argv.slice(2);
const daemon = await new Daemon(resolve(build)).start();
const browser = await launchBrowser();
try {
  for (const file of files) {
    await daemon.benchctl("import", file);
  }
  const { results } = await daemon.benchctl("results", "--limit", "0");
  const device = results.find((result) => result.device.model.includes(model))?.device;
  if (!device) {
    throw new Error(`no result is from a device like "${model}"`);
  }
  const viewport = { width: 1400, height: 860 };
  const visit = await Visit.open(browser, daemon, {
    viewport,
    deviceScaleFactor: 1.5,
    colorScheme: "dark",
  });
  await visit.go(`token=${await daemon.readToken("picture")}`);
  await visit.go(`/device/${device.id}`);
  const { y, height } = await visit.card("Roofline").boundingBox();
  await visit.page.screenshot({
    path,
    fullPage: true,
    clip: { x: 0, y: 0, width: viewport.width, height: y + height + 12 },
  });
} finally {
  await browser.close();
  await daemon.remove();
}
