// usage: run.sh screenshot BUILD_DIR FOLDER
// Takes the manual's pictures, of the real GPU in data/.

import { join, resolve } from "node:path";

import { launchBrowser } from "./support/browser.js";
import { GPU, daemonWithGpu, importGpuResults } from "./support/real_gpu.js";
import { Visit } from "./support/visit.js";

const WIDTH = 1400;
// Each from the top of the page, to the end of that card.
const PICTURES = [
  { name: "dashboard.png", view: `/device/${GPU.uuid}`, card: "Roofline" },
  { name: "variants.png", view: "/variants?workload=spmv", card: "Side by side" },
];

const [build, folder] = process.argv.slice(2);
const daemon = await daemonWithGpu(resolve(build)).start();
const browser = await launchBrowser();
try {
  // One run of a suite is too few for a verdict, which is all that the page would say of it.
  await importGpuResults(daemon, { suite: "", suite_entry: "" });
  const visit = await Visit.open(browser, daemon, {
    viewport: { width: WIDTH, height: 860 },
    deviceScaleFactor: 1.5,
    colorScheme: "dark",
  });
  for (const { name, view, card } of PICTURES) {
    await visit.go(view);
    const { y, height } = await visit.card(card).boundingBox();
    const clip = { x: 0, y: 0, width: WIDTH, height: y + height + 12 };
    await visit.page.screenshot({ path: join(folder, name), fullPage: true, clip });
  }
} finally {
  await browser.close();
  await daemon.remove();
}
