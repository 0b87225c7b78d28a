// The first view: the totals, how far to trust them, the flame graph and the hottest code.

import { costColumns, functionColumn, lineFunctionColumn } from "./columns.js";
import { placeColumn, sourceColumn } from "./columns.js";
import { card, figures, h } from "./dom.js";
import { flameGraph } from "./flame.js";
import { count, time } from "./format.js";
import { allMetrics, byTime, measures, profile, siteMetric } from "./report.js";
import { address } from "./route.js";
import { table } from "./table.js";
import { amountOf, swatch } from "./widgets.js";

const hottestShown = 10;
const filesInLegend = 8;

function totals() {
  const { measured, total, functions } = profile;
  const summed = profile.thread_count > 1 ? "Time in all threads" : byTime.label;
  const timeLabel = profile.clock === "cpu" ? "CPU time" : summed;
  const label = (by) => (by === byTime ? timeLabel : by.label);
  const totalsOf = (selectable) =>
    allMetrics
      .filter((by) => by.selectable === selectable && measures(profile, by))
      .filter((by) => profile.notable[by.name])
      .map((by) => [label(by), amountOf(total, by)]);
  return figures(
    profile.elapsed > 0 && ["Elapsed", time(profile.elapsed)],
    ...totalsOf(true),
    measured.calls && ["Calls", count(functions.reduce((sum, fn) => sum + fn.calls, 0))],
    ...totalsOf(false),
    ["Functions", count(functions.filter((fn) => fn.ran).length)],
    profile.peak_memory !== "" && ["Peak memory", profile.peak_memory],
    profile.runs > 1 && ["Processes", count(profile.runs)],
  );
}

function trust() {
  const mode = h("span.badge", {}, profile.mode);
  return h("p.trust", { id: "trust" }, mode, profile.trust);
}

function legend() {
  const files = profile.files.filter((file) => file.rank < filesInLegend && file.functions.length);
  const link = (file) =>
    h(
      "a",
      { href: address("file", { id: file.id }), title: file.name },
      swatch(file),
      file.shortName,
    );
  return [
    files.sort((a, b) => a.rank - b.rank).map(link),
    profile.files.length > filesInLegend && h("span", {}, swatch(), "other files"),
  ];
}

function hottest(title, view, rows, columns) {
  const all = h("a.push", { href: address(view) }, `All ${count(rows.length)}`);
  const shown = table({ id: `hot-${view}`, rows, columns, sort: "cost", top: hottestShown });
  return rows.length > 0 && card(title, all, shown);
}

export function overview() {
  const numberOf = (line) => line.number;
  const [part, label] = profile.measured.self ? ["self", "Self"] : ["inclusive", "With callees"];
  return [
    h("div.heading", {}, totals(), trust()),
    profile.warnings.map((warning) => h("p.warning", {}, warning)),
    profile.tree.length > 1 &&
      flameGraph({ title: "Flame graph", legend: legend(), canInvert: true }),
    h(
      "div.pair",
      {},
      hottest(
        "Hottest functions",
        "functions",
        profile.functions.filter((fn) => fn.ran),
        [functionColumn((fn) => fn), costColumns("cost", label, (fn) => fn[part])],
      ),
      hottest("Hottest lines", "lines", profile.lines, [
        placeColumn("Line", numberOf),
        sourceColumn(numberOf),
        lineFunctionColumn(),
        costColumns("cost", "Self", (line) => line.self, siteMetric()),
      ]),
    ),
  ];
}
