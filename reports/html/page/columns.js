// The columns that several tables have. One that the profile did not measure is false.

import { h } from "./dom.js";
import { count, percent, share } from "./format.js";
import { highlighted } from "./highlight.js";
import { byOps, byTime, metric, profile, siteMetric, siteMetrics } from "./report.js";
import { amountOf, functionLink, opcodeLink, placeLink, shareBar } from "./widgets.js";

export function countColumn(key, label, value) {
  return { key, label, value, show: (row) => count(value(row)), isMinor: key !== "count" };
}

export function shareColumn(value, whole) {
  return { bar: value, show: (row, peak) => shareBar(value(row), whole, peak) };
}

function amountColumn(key, label, costOf, by) {
  const value = (row) => costOf(row)[by.key];
  return { key, label, value, show: (row) => amountOf(costOf(row), by) };
}

/** A cost in the chosen metric, then its share of the whole run. */
export function costColumns(key, label, costOf, by = metric()) {
  const amount = amountColumn(key, label, costOf, by);
  return [amount, shareColumn(amount.value, profile.total[by.key])];
}

/** The count and other costs of a site, line or opcode. The chosen metric has the key "self". */
export function siteCostColumns(countLabel) {
  const self = (row) => row.self;
  const columns = (by, label) =>
    by === siteMetric()
      ? costColumns("self", label, self, by)
      : { ...amountColumn(by.key, label, self, by), isMinor: true };
  return [
    profile.measured.ops && columns(byOps, countLabel),
    ...siteMetrics.filter((by) => by !== byOps).map((by) => columns(by, by.label)),
  ].flat();
}

export function eachColumn() {
  const value = ({ self }) => share(self.ns, self.ops);
  const show = (row) =>
    row.self.ns > 0 && row.self.ops > 0 && amountOf(row.self, byTime, value(row));
  const known = profile.measured.ops && siteMetrics.includes(byTime);
  return known && { key: "each", label: "Each", value, show, isMinor: true };
}

export function escapesColumn(isMinor = true) {
  const show = ({ escapes }) => (escapes ? h("span.escapes", {}, count(escapes)) : "");
  const value = (row) => row.escapes;
  return profile.measured.escapes && { key: "escapes", label: "Escapes", value, show, isMinor };
}

/** The specialised ops that ran at a site, and whether the VM had trouble choosing one. */
export function formsColumn() {
  const value = ({ forms, self }) =>
    forms.map(([name, times]) => `${name} ${percent(times, self.ops)}`).join(", ");
  const show = (site) => [problemBadge(site), h("span", { title: value(site) }, value(site))];
  return (
    profile.measured.forms && {
      key: "forms",
      label: "Ran as",
      kind: "wide",
      value,
      show,
      isMinor: true,
    }
  );
}

function problemBadge({ problem, retries }) {
  const title = `${count(retries)} retries`;
  return problem !== "" && [h("span.escapes", { title }, problem), " "];
}

export function functionColumn(fnOf) {
  const show = (row) => functionLink(fnOf(row));
  return { key: "name", label: "Function", kind: "wide", value: (row) => fnOf(row).name, show };
}

/** The function of a line, whose link leads to that line. */
export function lineFunctionColumn() {
  const show = ({ fn, file, number }) =>
    functionLink(fn, { line: number || undefined, in: file === fn.file ? undefined : file.id });
  return { ...functionColumn((line) => line.fn), kind: "text", show, isMinor: true };
}

export function minor(columns) {
  return [columns].flat().map((column) => column && { ...column, isMinor: true });
}

export function opcodeColumn(opOf, key = "op", label = "Opcode") {
  const show = (row) => opcodeLink(opOf(row));
  return { key, label, kind: "text", value: (row) => opOf(row).name, show };
}

export function placeColumn(label, lineOf = (row) => row.line) {
  const value = (row) => `${row.file?.shortName}:${String(lineOf(row)).padStart(10)}`;
  return {
    key: "place",
    label,
    kind: "text",
    value,
    text: (row) => row.file && `${row.file.name}:${lineOf(row)}`,
    show: (row) => row.file && placeLink(row.file, lineOf(row)),
  };
}

function sourceOf(file, line) {
  return file.text[line - 1]?.trim() ?? "";
}

export function sourceColumn(lineOf) {
  const value = (row) => sourceOf(row.file, lineOf(row));
  const show = (row) => h("code", {}, highlighted(value(row), row.file));
  return { key: "source", label: "Source", kind: "wide", value, show };
}
