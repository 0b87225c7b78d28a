// One function, with its callers, callees and source; and one file.

import { costColumns, countColumn, functionColumn, minor, placeColumn } from "./columns.js";
import { card, figures, h } from "./dom.js";
import { count } from "./format.js";
import { entry, isZero } from "./model.js";
import { difference, metric, profile } from "./report.js";
import { sourceListing } from "./source.js";
import { table } from "./table.js";
import { amountOf, functionLink, placeLink, shareOf, swatch } from "./widgets.js";

/** A row for each calling line. `end` is the side of the calls that it shows. */
function callTable(id, calls, end) {
  const costOf = (call) => (end === "caller" ? call.inclusive : call.forCaller);
  const show = (call) => {
    const fn = call[end];
    if (!fn) return h("span.remark", {}, "outside guest code");
    if (end === "callee" || fn !== call.place || call.line === 0) return functionLink(fn);
    return functionLink(fn, {
      line: call.line,
      in: call.file === fn.file ? undefined : call.file.id,
    });
  };
  const [amount, part] = costColumns("cost", metric().label, costOf);
  // A recursive call has its cost in the outer call.
  const isInner = (call) => isZero(costOf(call));
  const title = "Recursive, or too brief to measure";
  const columns = [
    { ...functionColumn((call) => call[end] ?? { name: "" }), show },
    minor(placeColumn("Called at")),
    profile.measured.calls && countColumn("calls", "Calls", (call) => call.count),
    {
      ...amount,
      show: (call) => (isInner(call) ? h("span.remark", { title }, "–") : amount.show(call)),
    },
    part,
  ];
  return table({ id, columns, rows: calls, sort: "cost", first: 5 });
}

function costFigure(label, amount) {
  const by = metric();
  return [label, amountOf(amount, by), shareOf(amount[by.key], profile.total[by.key])];
}

function changeFigure(fn) {
  const row = difference?.[metric().name]?.functions.rows.find(({ id }) => id === fn.id);
  return row && ["Change in self", row.figures[0], row.figures[2]];
}

function functionFigures(fn) {
  const by = metric();
  const { measured } = profile;
  const perCall = Math.round(fn.inclusive[by.key] / fn.calls);
  return figures(
    measured.self && costFigure(`Self ${by.name}`, fn.self),
    costFigure("With callees", fn.inclusive),
    measured.calls && ["Calls", count(fn.calls)],
    fn.calls > 0 && ["Per call", amountOf(fn.inclusive, by, perCall)],
    measured.ops && by.key !== "ops" && !fn.file.isNative && ["Self ops", count(fn.self.ops)],
    changeFigure(fn),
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
  const { file, lines, calls } = options;
  if (lines.length === 0 && calls.length === 0 && file.text.length === 0) return false;
  const listing = sourceListing(options);
  const hint = lines.length > 0 && h("span.remark", {}, "Click a line for its opcodes");
  return card(file.shortName, [hint, hottestLink(listing)], listing);
}

/** Where no ops show how far a function goes, it is taken to end before the next one starts. */
function lastLineOf(fn, calls) {
  const known = calls.reduce((last, { line }) => Math.max(last, line), fn.line);
  const later = fn.file.functions.filter(({ line }) => line > known);
  return later.reduce((end, { line }) => Math.min(end, line - 1), fn.file.text.length);
}

/** A function's ops can belong to other files than its own, by `#line` or an annotation. */
function functionSource(fn) {
  const files = new Map();
  const partIn = (file) => entry(files, file, () => ({ file, lines: [], calls: [] }));
  partIn(fn.file).start = fn.line;
  for (const line of fn.lines) partIn(line.file).lines.push(line);
  for (const call of fn.callsOnLines) partIn(call.file).calls.push(call);
  if (profile.lines.length === 0) partIn(fn.file).end = lastLineOf(fn, partIn(fn.file).calls);
  return [...files.values()].map((part) =>
    sourceCard({ ...part, key: `${fn.id}/${part.file.id}`, secondary: part.file !== fn.file }),
  );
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
  const numbers = figures(costFigure(`Self ${metric().name}`, file.self), [
    "Functions",
    count(file.functions.length),
  ]);
  const [lines, { calls }] = [[...file.lines.values()], file];
  const rows = file.functions;
  const columns = [functionColumn((fn) => fn), costColumns("self", "Self", (fn) => fn.self)];
  return [
    heading(file, file.shortName, h("span.place", {}, file.name), numbers),
    file.isNative
      ? card("Natives", [], table({ id: "natives", rows, columns, sort: "self" }))
      : sourceCard({ key: `file/${id}`, file, lines, calls, whole: true }),
  ];
}
