// One function, with its callers, callees and source; and one file.

import { costColumns, countColumn, functionColumn } from "./columns.js";
import { card, figures, h } from "./dom.js";
import { count, percent, signed } from "./format.js";
import { add, cost, entry, isZero } from "./model.js";
import { base, measures, metric, profile } from "./report.js";
import { sourceListing } from "./source.js";
import { table } from "./table.js";
import { amountOf, functionLink, placeLink, swatch } from "./widgets.js";

/** Sums calls by the function at their other end, and keeps the line of the costliest. */
function partners(calls, end) {
  const { key } = metric();
  const sums = new Map();
  for (const call of calls.toSorted((a, b) => b.inclusive[key] - a.inclusive[key])) {
    const [fn, { line }] = [call[end], call];
    const sum = entry(sums, fn, () => ({ fn, line, count: 0, inclusive: cost() }));
    sum.count += call.count;
    add(sum.inclusive, call.inclusive);
  }
  return [...sums.values()];
}

function callTable(id, calls, end) {
  const show = ({ fn, line }) => {
    if (!fn) return h("span.remark", {}, "outside guest code");
    return functionLink(fn, { line: (end === "caller" && !fn.file.isNative && line) || undefined });
  };
  const [amount, part] = costColumns("cost", metric().label, (row) => row.inclusive);
  // A call made while its callee was already running has its cost in the outer call.
  const inner = ({ inclusive }) => isZero(inclusive);
  const title = "Recursive, or too brief to measure";
  const columns = [
    { ...functionColumn(), value: ({ fn }) => fn?.name ?? "", show },
    profile.measured.calls && countColumn("calls", "Calls", (row) => row.count),
    {
      ...amount,
      show: (row) => (inner(row) ? h("span.remark", { title }, "–") : amount.show(row)),
    },
    { ...part, show: (row, peak) => !inner(row) && part.show(row, peak) },
  ];
  return table({ id, columns, rows: partners(calls, end), sort: "cost", first: 5 });
}

function costFigure(label, amount) {
  const by = metric();
  return [label, amountOf(amount, by), percent(amount[by.key], profile.total[by.key])];
}

function functionFigures(fn) {
  const by = metric();
  const { measured } = profile;
  const change = fn.self[by.key] - (fn.predecessor?.self[by.key] ?? 0);
  return figures(
    measured.self && costFigure(`Self ${by.name}`, fn.self),
    costFigure("With callees", fn.inclusive),
    measured.calls && ["Calls", count(fn.calls)],
    fn.calls > 0 && ["Per call", by.format(Math.round(fn.inclusive[by.key] / fn.calls))],
    measured.ops && by.key !== "ops" && !fn.file.isNative && ["Self ops", count(fn.self.ops)],
    base && measures(base, by) && ["Change in self", signed(change, by.format)],
  );
}

function hottestLink(listing) {
  const heat = (line) => Number(line.style.getPropertyValue("--heat"));
  const lines = [...listing.querySelectorAll("a.line")];
  const hottest = lines.find((line) => heat(line) === 1);
  const onclick = () => {
    hottest.scrollIntoView({ block: "center" });
    hottest.focus();
  };
  return hottest && h("button", { type: "button", onclick }, "Go to the hottest line");
}

function sourceCard(options) {
  const { file, sites } = options;
  if (sites.length === 0 && file.text.length === 0) return false;
  const listing = sourceListing(options);
  const hint = sites.length > 0 && h("span.remark", {}, "Click a line for its opcodes");
  return card(file.shortName, [hint, hottestLink(listing)], listing);
}

/** A function's ops can belong to other files than its own, by `#line` or an annotation. */
function functionSource(fn) {
  const files = new Map([[fn.file, []]]);
  for (const site of fn.sites) entry(files, site.file, () => []).push(site);
  return [...files].map(([file, sites]) => {
    const own = file === fn.file;
    const [calls, start] = own ? [fn.callsOnLines, fn.line] : [[], undefined];
    return sourceCard({ key: `${fn.id}/${file.id}`, file, sites, calls, start, secondary: !own });
  });
}

function heading(file, name, below, numbers) {
  return h("div.heading", {}, h("div", {}, h("h1", {}, swatch(file), name), below), numbers);
}

export function functionView({ id }) {
  const fn = profile.functions[Number(id)];
  if (!fn) return undefined;
  return [
    heading(fn.file, fn.name, placeLink(fn.file, fn.line), functionFigures(fn)),
    h(
      "div.pair",
      {},
      card("Callers", [], callTable("callers", fn.callers, "caller")),
      card("Callees", [], callTable("callees", fn.callees, "callee")),
    ),
    functionSource(fn),
  ];
}

export function fileView({ id }) {
  const file = profile.files[Number(id)];
  if (!file) return undefined;
  const calls = file.functions.flatMap((fn) => fn.callsOnLines);
  const numbers = figures(costFigure(`Self ${metric().name}`, file.self), [
    "Functions",
    count(file.functions.length),
  ]);
  return [
    heading(file, file.shortName, h("span.place", {}, file.name), numbers),
    sourceCard({ key: `file/${id}`, file, sites: file.sites, calls, whole: true }),
  ];
}
