// Headless Chromium, kept off the network.

import { chromium } from "playwright-core";

export function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.BENCHD_CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

// Waits until every part of the view has been drawn.
export async function settled(page) {
  await page.waitForFunction(
    () =>
      document.querySelector("main > :not(noscript)") &&
      !document.querySelector("[aria-busy=true]"),
  );
}
