// The views that are mostly one table each.

import { costColumns, countColumn, eachColumn, escapesColumn, functionColumn } from "./columns.js";
import { opcodeColumn, placeColumn, shareColumn, siteCostColumns } from "./columns.js";
import { formsColumn, lineFunctionColumn, minor, sourceColumn } from "./columns.js";
import { card, h } from "./dom.js";
import { profile, specialisationLegend } from "./report.js";
import { searchableTable, table } from "./table.js";

const itself = (row) => row;

export function functionsView() {
  const { measured } = profile;
  const inclusive = costColumns("inclusive", "With callees", (fn) => fn.inclusive);
  return searchableTable("Functions", {
    id: "functions",
    rows: profile.functions.filter((fn) => fn.ran),
    sort: measured.self ? "self" : "inclusive",
    columns: [
      functionColumn(itself),
      minor(placeColumn("Defined at")),
      measured.calls && countColumn("calls", "Calls", (fn) => fn.calls),
      measured.samples && countColumn("samples", "Samples", (fn) => fn.self.samples),
      measured.self && costColumns("self", "Self", (fn) => fn.self),
      measured.self ? minor(inclusive) : inclusive,
    ],
  });
}

export function linesView() {
  const numberOf = (line) => line.number;
  return searchableTable("Lines", {
    id: "lines",
    rows: profile.lines,
    sort: "self",
    columns: [
      placeColumn("Line", numberOf),
      sourceColumn(numberOf),
      lineFunctionColumn(),
      profile.measured.ops && countColumn("hits", "Hits", (line) => line.hits),
      siteCostColumns("Ops"),
    ],
  });
}

export function opcodesView() {
  return searchableTable("Opcodes", {
    id: "opcodes",
    rows: profile.opcodes.filter((op) => op.sites.length > 0),
    sort: "self",
    columns: [
      { ...opcodeColumn(itself), kind: "wide" },
      countColumn("sites", "Sites", (op) => op.sites.length),
      escapesColumn(),
      siteCostColumns("Count"),
      eachColumn(),
    ],
  });
}

export function opcodeView({ id }) {
  const op = profile.opcodes[Number(id)];
  if (!op) return undefined;
  return searchableTable(["Sites of ", h("code", {}, op.name)], {
    id: "sites",
    rows: op.sites,
    sort: "self",
    columns: [
      functionColumn((site) => site.fn),
      placeColumn("Line"),
      minor(sourceColumn((site) => site.line)),
      formsColumn(),
      escapesColumn(),
      siteCostColumns("Count"),
      eachColumn(),
    ],
  });
}

export function pairsView() {
  const times = (pair) => pair.count;
  return searchableTable("Opcode pairs", {
    id: "pairs",
    rows: profile.pairs,
    sort: "count",
    columns: [
      opcodeColumn((pair) => pair.first, "first", "First"),
      { ...opcodeColumn((pair) => pair.second, "second", "Then"), kind: "wide" },
      countColumn("count", "Count", times),
      shareColumn(times, profile.total.ops),
    ],
  });
}

function specialisationCard() {
  const rows = profile.sites.filter((site) => site.problem !== "");
  const columns = [
    functionColumn((site) => site.fn),
    placeColumn("Line"),
    minor(sourceColumn((site) => site.line)),
    opcodeColumn((site) => site.op),
    formsColumn(),
    countColumn("count", "Count", (site) => site.self.ops),
    countColumn("retries", "Retries", (site) => site.retries),
  ];
  return card(
    "Hot ops that failed to specialise",
    h("span.remark", {}, specialisationLegend),
    table({ id: "unspecialised", rows, columns, sort: "count", first: 20 }),
  );
}

export function escapesView() {
  return [profile.measured.forms && specialisationCard(), escapesCard()];
}

function escapesCard() {
  const rate = (site) => site.escapes / Math.max(1, site.self.ops);
  return searchableTable("Ops that left their fast path", {
    id: "escapes",
    rows: profile.sites.filter((site) => site.escapes > 0),
    sort: "escapes",
    columns: [
      functionColumn((site) => site.fn),
      placeColumn("Line"),
      minor(sourceColumn((site) => site.line)),
      opcodeColumn((site) => site.op),
      countColumn("count", "Count", (site) => site.self.ops),
      escapesColumn(false),
      { ...shareColumn(rate, 1), key: "rate", label: "Of its runs", value: rate, isMinor: true },
    ],
  });
}
