// Shows the page that the URL names, and shows it again when the data changes.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { capital, counted, day } from "./format.js";
import { alertsPage } from "./pages/alerts.js";
import { changesPage } from "./pages/changes.js";
import { comparePage } from "./pages/compare.js";
import { correctPage } from "./pages/correct.js";
import { productPage } from "./pages/product.js";
import { empty } from "./parts/layout.js";
import { showOverlays } from "./parts/overlays.js";
import { go, pageUrl } from "./state.js";

const PAGES = {
  "/": changesPage,
  "/compare": comparePage,
  "/product": productPage,
  "/alerts": alertsPage,
  "/correct": correctPage,
};
const POLL_MS = 2000;

const main = document.querySelector("main");
let status;
let shown = {};
let latest = 0;

async function showPage() {
  const [turn, path, target] = [++latest, location.pathname, pageUrl()];
  const link = document.querySelector(`nav a[href="${path}"]`);
  const title = h("h1", link.textContent);
  const changes = status.changes;
  let content;
  main.ariaBusy = "true";
  try {
    const hasData = status.reviews || (path === "/alerts" && status.alerts);
    content = hasData ? await PAGES[path](status) : [title, nothingYet()];
  } catch (error) {
    const again = h("a.button", { href: path }, "Start again");
    content = [title, empty("This view can't be shown", `${capital(error.message)}.`, again)];
  }
  if (turn !== latest) return;
  fill(main, content);
  main.ariaBusy = "false";
  for (const other of link.parentNode.children) other.ariaCurrent = other === link ? "page" : null;
  document.title = `${main.querySelector("h1").textContent} · Observer`;
  if (shown.path && shown.path !== path) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  main.querySelector(".editor")?.focus({ preventScroll: true }); // Its keys work at once.
  shown = { path, target, changes };
}

function nothingYet() {
  const [text, command] = status.live
    ? ["They appear here as soon as a worker has read them.", "insightnet publish reviews.csv"]
    : [
        "Analyse a file of reviews, and start the Observer on its events.",
        "insightnet analyze reviews.csv --out events.jsonl\ninsightnet observer events.jsonl",
      ];
  return empty("No reviews yet", text, h("pre", command));
}

/** Fresh data must not pull anything away from under the reader's hands. */
function isInUse() {
  const busy = "input:focus, select:focus, details[open], .editor, a:active, button:active";
  return main.querySelector(busy) || main.ariaBusy === "true" || !getSelection().isCollapsed;
}

async function readStatus() {
  const banner = document.querySelector("#problem");
  let problems;
  try {
    status = await get("status");
    problems = status.problems;
    const newest = status.last_day && h("span.wide", ` to ${day(status.last_day)}`);
    const light = status.live && !problems.length && h("span.live", "Live");
    fill(document.querySelector("#status"), light, counted(status.reviews, "review"), newest);
  } catch (error) {
    problems = [error.message];
  }
  const text = `What you see may be out of date: ${problems.join("; ")}.`;
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !problems.length;
}

async function poll() {
  if (!document.hidden || !status) await readStatus();
  if (status && !shown.path) await navigate();
  else if (status && status.changes !== shown.changes && !isInUse()) await showPage();
  setTimeout(poll, POLL_MS);
}

function navigate() {
  const isOnItsWay = main.ariaBusy === "true";
  return Promise.all([(isOnItsWay || pageUrl() !== shown.target) && showPage(), showOverlays()]);
}

addEventListener("popstate", navigate);
addEventListener("refresh", showPage);
addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.firstChild.contains(event.target)) menu.open = false;
  }
  const link = event.target.closest("a[href]");
  if (!link || link.hash || !(link.pathname in PAGES)) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href);
});
poll();
