// A sortable table that draws only its first rows, however many there are.

import { card, fill, h } from "./dom.js";
import { count } from "./format.js";
import { amending, keep, route } from "./route.js";
import { searchBox, searchTest } from "./widgets.js";

const pageSize = 100;

// A column is `{ key, label, value(row), show(row), kind }`. `value` orders the rows. `kind` is
// "text", "wide" (text that takes the spare room) or absent, for a figure. A search looks in the
// first two kinds, at `text(row)` or else at `value`. A column with no `label` belongs to the one
// before it. One with `bar(row)` is also shown the largest of those. A narrow window does without
// one that `isMinor`. One that has no `show` only orders the rows.

function classOf({ kind = "figure", isMinor }) {
  return isMinor ? `${kind} minor` : kind;
}

function withPeak(column, rows) {
  const peak = column.bar && rows.reduce((most, row) => Math.max(most, column.bar(row)), 0);
  return { ...column, peak };
}

function ordering(columns, sort, chosen = "") {
  const [key, direction] = chosen.split(".");
  const named = (wanted) => columns.find((column) => column.key === wanted);
  const column = named(key) ?? named(sort) ?? columns[0];
  return { column, rising: direction ? direction === "up" : Boolean(column.kind) };
}

function sorted(rows, { column, rising }) {
  const sign = rising ? 1 : -1;
  return rows
    .map((row) => [column.value(row), row])
    .sort(([a], [b]) => sign * ((a > b) - (a < b)))
    .map(([, row]) => row);
}

function heading(id, column, order) {
  const attributes = { scope: "col", class: classOf(column) };
  if (!column.label) return h("th", { ...attributes, "aria-label": "Share" });
  const active = column === order.column;
  const rising = active ? !order.rising : Boolean(column.kind);
  const link = amending({ [`${id}-sort`]: `${column.key}.${rising ? "up" : "down"}` });
  attributes["aria-sort"] = active && (order.rising ? "ascending" : "descending");
  return h("th", attributes, h("a", { ...link, id: `${id}-${column.key}` }, column.label));
}

function drawRow(columns, row) {
  const cell = (column) => h("td", { class: classOf(column) }, column.show(row, column.peak));
  return h("tr", {}, columns.map(cell));
}

/** `sort` is the key of the first ordering. With `top`, only so many of its first rows are there. */
export function table({ id, columns: wanted, rows, sort, first = pageSize, top }) {
  if (rows.length === 0) return h("p.empty", {}, "None.");
  const all = wanted
    .flat()
    .filter(Boolean)
    .map((column) => withPeak(column, rows));
  const columns = all.filter((column) => column.show);
  const order = ordering(all, sort, route().params[`${id}-sort`]);
  const ordered = sorted(top ? sorted(rows, ordering(all, sort)).slice(0, top) : rows, order);
  const body = h("tbody");
  const onclick = () => {
    extend(5 * pageSize);
    keep({ [`rows of ${id}`]: body.children.length });
  };
  const more = h("button.more", { type: "button", onclick });
  function extend(amount) {
    const shown = body.children.length;
    body.append(...ordered.slice(shown, shown + amount).map((row) => drawRow(columns, row)));
    const left = ordered.length - body.children.length;
    more.textContent = `Show more (${count(left)} left)`;
    more.hidden = left === 0;
  }
  extend(history.state?.[`rows of ${id}`] ?? first);
  const headings = columns.map((column) => heading(id, column, order));
  const head = h("thead", {}, h("tr", {}, headings));
  return h("div.scroller", {}, h("table", { id }, head, body), more);
}

/** A function that gives all the text of a row. */
export function searchedText(columns) {
  const searched = columns.flat().filter((column) => column?.kind);
  return (row) => searched.map(({ text, value }) => (text ?? value)(row)).join(" ");
}

/** A card with a table and a search box. */
export function searchableTable(title, options) {
  const textOf = searchedText(options.columns);
  const holder = h("div");
  const tally = h("span.remark", { role: "status" });
  function draw() {
    const test = searchTest();
    const rows = test ? options.rows.filter((row) => test(textOf(row))) : options.rows;
    fill(tally, test && `${count(rows.length)} of `, count(options.rows.length));
    fill(holder, table({ ...options, rows }));
  }
  draw();
  return card(title, [tally, searchBox("Filter", draw)], holder);
}
