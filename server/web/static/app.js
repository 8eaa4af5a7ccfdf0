// Shows the view that the URL names, and keeps it fresh.

import { adoptLinkToken, dropRefusedToken, hasToken, setToken } from "./core/api.js";
import { Page, showNotice } from "./core/page.js";
import { currentRoute } from "./core/route.js";
import { followTheme } from "./core/theme.js";
import { element, h } from "./ui/dom.js";
import { emptyState } from "./ui/parts.js";
import { acceptanceView } from "./views/acceptance.js";
import { compareView } from "./views/compare.js";
import { deviceView } from "./views/device.js";
import { fleetView } from "./views/fleet.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { resultView } from "./views/result.js";
import { signInView } from "./views/sign_in.js";
import { tagHistoryView } from "./views/tag_history.js";
import { variantsView } from "./views/variants.js";

const REFRESH_MS = 30_000;
const KEEP_ALIVE_MS = 60_000;

/** @type {Record<string, (page: Page) => Child>} */
const views = {
  fleet: fleetView,
  compare: compareView,
  variants: variantsView,
  history: tagHistoryView,
  acceptance: acceptanceView,
  device: deviceView,
  jobs: jobsView,
  job: jobView,
  result: resultView,
};

const main = element("main");
/** @type {Page | undefined} */
let page;

function unknownView() {
  return emptyState("There is no such page", h("a", { href: "#/fleet" }, "Go to the fleet"));
}

function closePage() {
  page?.close();
  page = undefined;
}

function askForToken() {
  closePage();
  const refused = hasToken();
  if (dropRefusedToken()) {
    openPage();
    showNotice("That link has expired or was revoked. You are still signed in as before.");
    return;
  }
  element("#sign-out").hidden = true;
  main.replaceChildren(signInView(refused, openPage));
  element("#token").focus();
}

function openPage() {
  closePage();
  const route = currentRoute();
  page = new Page(route, askForToken);
  element("#sign-out").hidden = !hasToken();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${route.view}` ? "page" : null;
  }
  const view = Object.hasOwn(views, route.view) ? views[route.view] : unknownView;
  main.replaceChildren(h("div.view", {}, view(page)));
}

function navigate() {
  const newToken = adoptLinkToken();
  const route = currentRoute();
  if (!newToken && page?.route.view === route.view && page.route.id === route.id) {
    page.follow(route);
    return;
  }
  openPage();
  if (document.activeElement?.id !== "token") {
    main.focus({ preventScroll: true });
  }
  scrollTo(0, 0);
}

function refreshIfSeen() {
  if (!document.hidden) {
    void page?.refresh();
  }
}

// A per-user daemon exits when it has had no request for some minutes.
function keepDaemonAlive() {
  if (document.hidden) {
    fetch("healthz").catch(() => undefined);
  }
}

followTheme(element("#theme"));
element("#skip").addEventListener("click", () => main.focus());
element("#sign-out").addEventListener("click", () => {
  setToken("");
  askForToken();
});
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refreshIfSeen);
setInterval(refreshIfSeen, REFRESH_MS);
setInterval(keepDaemonAlive, KEEP_ALIVE_MS);
adoptLinkToken();
openPage();
