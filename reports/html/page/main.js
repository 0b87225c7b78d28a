// Draws the view that the address names, and keeps focus and scroll where the reader expects them.

import { fill, h } from "./dom.js";
import { base, canShowMine, metric, metrics, profile, showsMine, wantsMine } from "./report.js";
import { address, go, keep, route } from "./route.js";
import { restoreTheme, switchTheme } from "./theme.js";
import { differenceView } from "./view_difference.js";
import { fileView, functionView } from "./view_function.js";
import { escapesView, functionsView, linesView } from "./view_lists.js";
import { opcodesView, opcodeView, pairsView } from "./view_lists.js";
import { overview } from "./view_overview.js";
import { timelineView } from "./view_timeline.js";

const hasSites = profile.sites.length > 0;
const hasEscapes = profile.sites.some((site) => site.escapes > 0 || site.problem !== "");

// A view with no `tab` of its own lies `under` another's. One that `warns` shows all the warnings.
const views = [
  base && { name: "difference", tab: "Difference", draw: differenceView, warns: true },
  { name: "overview", tab: "Overview", draw: overview, warns: true },
  { name: "functions", tab: "Functions", draw: functionsView },
  { name: "function", under: "functions", draw: functionView },
  hasSites && { name: "lines", tab: "Lines", draw: linesView },
  { name: "file", under: "lines", draw: fileView },
  hasSites && { name: "opcodes", tab: "Opcodes", draw: opcodesView },
  { name: "opcode", under: "opcodes", draw: opcodeView },
  profile.pairs.length > 0 && { name: "pairs", tab: "Pairs", draw: pairsView },
  hasEscapes && { name: "escapes", tab: "Escapes", draw: escapesView },
  profile.timelines.length > 0 && { name: "timeline", tab: "Timeline", draw: timelineView },
].filter(Boolean);

const byId = (id) => document.getElementById(id);
let shownPage;
let shownLine;

function drawHeader(view) {
  const tab = ({ name, tab: label }) => {
    const current = name === (view?.under ?? view?.name) && "page";
    return (
      label && h("a", { id: `tab-${name}`, href: address(name), "aria-current": current }, label)
    );
  };
  const choice = (by) => {
    const attributes = { id: `by-${by.name}`, "aria-pressed": String(by === metric()) };
    return h("button", { ...attributes, onclick: () => go({ metric: by.name }) }, by.label);
  };
  // Functions and files have other numbers in the other scope, so a switch leads back to a tab.
  const scope = (label, isMine) => {
    const target = address(view?.under ?? view?.name ?? "overview", { mine: isMine ? "1" : "" });
    const attributes = { "aria-pressed": String(isMine === showsMine) };
    return h("button", { ...attributes, onclick: () => (location.hash = target) }, label);
  };
  fill(byId("scope"), canShowMine && [scope("All code", false), scope("My code", true)]);
  document.querySelector(".brand").href = address("overview");
  fill(byId("tabs"), views.map(tab));
  fill(byId("metrics"), metrics.length > 1 && metrics.map(choice));
}

const controls = () => [...byId("view").querySelectorAll("a, button, input")];
const graphHolder = () => document.querySelector(".flame-holder");

/** For the way back. Most links have no id, so the focus is kept as a position. */
function keepPlace(focused = document.activeElement) {
  const focus = controls().indexOf(focused?.closest?.("a, button, input"));
  keep({ scroll: scrollY, graphScroll: graphHolder()?.scrollTop, focus });
}

function returnToPlace({ scroll, graphScroll, focus }, focused) {
  (controls()[focus] ?? byId(focused))?.focus({ preventScroll: true });
  graphHolder()?.scrollTo(0, graphScroll);
  scrollTo(0, scroll);
}

function draw() {
  const { view: name, params } = route();
  const view = views.find((candidate) => candidate.name === name);
  const page = `${name}/${params.id}`;
  const focused = document.activeElement?.id;
  const topOf = (id) => byId(id)?.getBoundingClientRect().top;
  const [top, scroll, graphScroll] = [topOf(focused), scrollY, graphHolder()?.scrollTop];

  drawHeader(view);
  const warning = (text) => text !== "" && h("p.warning", {}, text);
  fill(
    byId("view"),
    !view?.warns && warning(profile.why_nothing_is_left),
    view?.draw(params) ?? warning("This report has no such page."),
  );
  const subject = document.querySelector("h1")?.textContent ?? view?.tab;
  document.title = [subject, profile.command, "opscope"].filter(Boolean).join(" · ");

  const line = `${params.in}/${params.line}`;
  const isLinkToLine = params.line && line !== shownLine && !focused?.startsWith("line-");
  if (history.state?.scroll !== undefined) {
    returnToPlace(history.state, focused);
  } else if (page !== shownPage || isLinkToLine) {
    arrive(focused);
  } else {
    returnToPlace({ scroll, graphScroll }, focused);
    // A line that opens closes another, perhaps above it: keep it under the pointer.
    if (/^(line|frame)-/.test(focused)) scrollBy(0, topOf(focused) - top || 0);
    else showZoomedFrame();
  }
  [shownPage, shownLine] = [page, line];
}

function showZoomedFrame() {
  const frame = document.querySelector('.frame[tabindex="0"]');
  graphHolder()?.scrollTo(0, frame.offsetTop - graphHolder().clientHeight / 2);
}

function arrive(focused) {
  const line = document.querySelector(".line[aria-current]");
  const tab = focused?.startsWith("tab-") && byId(focused);
  if (shownPage) (tab || line || byId("view")).focus({ preventScroll: true });
  if (line) line.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
  showZoomedFrame();
}

function onKey(event) {
  if (event.key !== "/" || event.target.matches("input") || !byId("search")) return;
  event.preventDefault();
  byId("search").focus();
}

history.scrollRestoration = "manual";
if (base && !location.hash) history.replaceState(null, "", address("difference"));
byId("command").textContent = byId("command").title = profile.command;
byId("theme").addEventListener("click", switchTheme);
addEventListener("click", ({ target }) => keepPlace(target), { capture: true });
addEventListener("scrollend", () => keepPlace());
restoreTheme();
addEventListener("keydown", onKey);
addEventListener("hashchange", () => (wantsMine() === showsMine ? draw() : location.reload()));
draw();
