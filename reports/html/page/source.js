// Source with heat per line. A line opens to show its opcodes; cold stretches are folded.

import { eachColumn, escapesColumn, formsColumn, functionColumn } from "./columns.js";
import { opcodeColumn, siteCostColumns } from "./columns.js";
import { h } from "./dom.js";
import { count, percent, plural, share } from "./format.js";
import { highlighted } from "./highlight.js";
import { entry } from "./model.js";
import { metric, profile, siteMetric } from "./report.js";
import { amending, route } from "./route.js";
import { table } from "./table.js";
import { amountOf, functionLink } from "./widgets.js";

const hottestShown = 300;
const context = 2;
const shortestFold = 4;
const unfoldStep = 500;
const mostCallsShown = 3;

// By listing, the lines that the reader unfolded, which stay so when the page is redrawn.
const unfolded = new Map();

function opcodeTable(line) {
  const withFunctions = line.sites.some((site) => site.fn !== line.sites[0].fn);
  const offset = (site) => site.offset;
  const forms = formsColumn();
  const columns = [
    { key: "offset", label: "Offset", kind: "text", value: offset, show: offset },
    { ...opcodeColumn((site) => site.op), kind: withFunctions || forms ? "text" : "wide" },
    forms,
    withFunctions && functionColumn((site) => site.fn),
    siteCostColumns("Count"),
    eachColumn(),
    escapesColumn(),
  ];
  return h("div.opcodes", {}, table({ id: "ops", columns, rows: line.sites, sort: "offset" }));
}

function callsByLine(calls) {
  const lines = new Map();
  for (const call of calls) entry(lines, call.line, () => []).push(call);
  return lines;
}

function callNotes(callees, all) {
  const by = metric();
  const calls = callees.toSorted((a, b) => b.forCaller[by.key] - a.forCaller[by.key]);
  const note = ({ caller, callee, place, count: times, forCaller }) =>
    h(
      "div.call",
      {},
      functionLink(callee),
      caller !== place && h("span", {}, "by ", functionLink(caller)),
      profile.measured.calls && h("span", {}, plural(times, "call")),
      forCaller[by.key] > 0 &&
        h("span", {}, amountOf(forCaller, by), !by.isDuration && ` ${by.name}`),
    );
  const shown = all ? calls : calls.slice(0, mostCallsShown);
  const left = calls.length - shown.length;
  return [shown.map(note), left > 0 && h("div.call", {}, `and ${count(left)} more`)];
}

function lineFigures(line, by) {
  const costs = line?.self[by.key] > 0;
  return [
    h("span", {}, costs && amountOf(line.self, by)),
    h("span", {}, costs && percent(line.self[by.key], profile.total[by.key])),
    h("span", {}, line && profile.measured.ops && count(line.hits)),
  ];
}

function drawLine(listing, number) {
  const { file, lines, calls, by, hottest, chosen } = listing;
  const line = lines.get(number);
  const open = number === chosen;
  const text = file.text[number - 1];
  const escapes = line?.sites.reduce((sum, site) => sum + site.escapes, 0);
  const opNames = () => h("span.comment", {}, line.sites.map((site) => site.op.name).join(" "));
  const code = text === undefined ? line && opNames() : highlighted(text, file);
  const badge = escapes > 0 && h("span.escapes", {}, plural(escapes, "escape"));
  const cells = [
    lineFigures(line, by),
    h("span.number", {}, number || "?"),
    h("code", {}, code, badge),
  ];
  const attributes = { id: `line-${file.id}-${number}`, "aria-current": open && "location" };
  if (line) {
    const { href, onclick } = amending({ line: open ? undefined : number, in: listing.in });
    attributes.href = href;
    // A drag that selects text ends in a click too.
    attributes.onclick = (event) =>
      event.detail > 0 && !getSelection().isCollapsed ? event.preventDefault() : onclick(event);
    attributes["aria-expanded"] = String(open);
    attributes.draggable = "false";
    attributes.style = { "--heat": share(line.self[by.key], hottest) };
  }
  return [
    h(line ? "a.line" : "div.line", attributes, cells),
    open && line && opcodeTable(line),
    calls.has(number) && callNotes(calls.get(number), open),
  ];
}

function drawFold(listing, from, to) {
  const { lines, by, shown } = listing;
  const hidden = [...lines.values()].filter(({ number }) => number >= from && number <= to);
  const sum = hidden.reduce((total, line) => total + line.self[by.key], 0);
  const onclick = ({ currentTarget }) => {
    for (let n = from; n <= Math.min(to, from + unfoldStep); n++) {
      shown.add(n);
      listing.unfolded.add(n);
    }
    const rows = h("div", { tabindex: -1 }, drawRange(listing, from, to));
    currentTarget.replaceWith(rows);
    rows.focus({ preventScroll: true });
  };
  const held = sum > 0 && `, ${percent(sum, profile.total[by.key])} of the run`;
  return h("button.fold", { type: "button", onclick }, plural(to - from + 1, "more line"), held);
}

function drawRange(listing, from, to) {
  const rows = [];
  let next = from;
  const gapUpTo = (end) => {
    if (end - next + 1 >= shortestFold) rows.push(drawFold(listing, next, end));
    else for (let n = next; n <= end; n++) rows.push(drawLine(listing, n));
  };
  for (const number of [...listing.shown]
    .filter((n) => n >= from && n <= to)
    .sort((a, b) => a - b)) {
    gapUpTo(number - 1);
    rows.push(drawLine(listing, number));
    next = number + 1;
  }
  gapUpTo(to);
  return rows;
}

/** Without source there is nothing to unfold, so only the lines that ran are listed. */
function drawBare(listing, wanted) {
  const numbers = [...new Set(wanted)].sort((a, b) => a - b);
  const left = listing.lines.size - numbers.filter((n) => listing.lines.has(n)).length;
  return [
    h(
      "p.empty",
      {},
      `The source was not kept${listing.lines.size ? ", so each line shows its opcodes" : ""}.`,
    ),
    numbers.map((number) => drawLine(listing, number)),
    left > 0 && h("p.empty", {}, `The Lines view has ${plural(left, "colder line")}.`),
  ];
}

function drawText(listing, wanted, { start, end, whole }) {
  const { file, lines, calls, shown } = listing;
  const known = [start, ...lines.keys(), ...calls.keys()].filter((number) => number > 0);
  const first = whole ? 1 : Math.max(1, known.reduce((a, b) => Math.min(a, b), Infinity) - 1);
  const last = whole ? Infinity : (end ?? known.reduce((a, b) => Math.max(a, b), 0) + 1);
  for (let n = first; n <= Math.min(end ?? 0, first + hottestShown); n++) shown.add(n);
  for (const number of wanted) {
    for (let n = number - context; n <= number + context; n++) shown.add(n);
  }
  const outside = [...new Set(wanted)].filter((n) => n > file.text.length || n === 0);
  return [
    drawRange(listing, first, Math.min(last, file.text.length)),
    outside.sort((a, b) => a - b).map((number) => drawLine(listing, number)),
  ];
}

/**
 * Lists `lines` and `calls` of one file: all of it if `whole`, else from the line `start`, and to
 * `end` if that is given.
 * `secondary` tells this listing from the main one of its view.
 */
export function sourceListing({ key, file, lines, calls, start, end, whole, secondary }) {
  const by = siteMetric();
  const { params } = route();
  const ranked = lines.toSorted((a, b) => b.self[by.key] - a.self[by.key]);
  const listing = {
    file,
    by,
    in: secondary ? String(file.id) : undefined,
    lines: new Map(ranked.map((line) => [line.number, line])),
    calls: callsByLine(calls.filter((call) => call.line > 0)),
    hottest: ranked[0]?.self[by.key],
    unfolded: entry(unfolded, key, () => new Set()),
  };
  listing.chosen = params.in === listing.in ? Number(params.line) : NaN;
  listing.shown = new Set(listing.unfolded);
  const wanted = [
    ...ranked.slice(0, hottestShown).map((line) => line.number),
    ...[...listing.calls.keys()].slice(0, hottestShown),
    ...[start, listing.chosen].filter((n) => n > 0 || listing.lines.has(n)),
  ];
  const hasFigures = profile.lines.length > 0;
  const labels = hasFigures
    ? [`Self ${by.name}`, "Share", profile.measured.ops ? "Hits" : ""]
    : ["", "", ""];
  return h(
    hasFigures ? "div.source" : "div.source.plain",
    {},
    h(
      "div.line.labels",
      {},
      [...labels, "Line"].map((label) => h("span", {}, label)),
    ),
    file.text.length ? drawText(listing, wanted, { start, end, whole }) : drawBare(listing, wanted),
  );
}
