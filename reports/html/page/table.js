// A sortable table that draws only its first rows, however many there are.

import { card, fill, h } from "./dom.js";
import { count } from "./format.js";
import { amended, route } from "./route.js";
import { searchBox, searchTest } from "./widgets.js";

const pageSize = 100;

// A column is `{ key, label, value(row), show(row), kind }`. `value` orders the rows. `kind` is
// "text", "wide" (text that takes the spare room) or absent, for a figure. A column with no
// `label` belongs to the one before it. One with `bar(row)` is also shown the largest of those.

function withPeak(column, rows) {
  const peak = column.bar && rows.reduce((most, row) => Math.max(most, column.bar(row)), 0);
  return { ...column, peak };
}

function ordering({ id, columns, sort }) {
  const [key, direction] = (route().params[`${id}-sort`] ?? "").split(".");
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
  const attributes = { scope: "col", class: column.kind ?? "figure" };
  if (!column.label) return h("th", { ...attributes, "aria-label": "Share" });
  const active = column === order.column;
  const rising = active ? !order.rising : Boolean(column.kind);
  const href = amended({ [`${id}-sort`]: `${column.key}.${rising ? "up" : "down"}` });
  attributes["aria-sort"] = active && (order.rising ? "ascending" : "descending");
  return h("th", attributes, h("a", { href, id: `${id}-${column.key}` }, column.label));
}

function drawRow(columns, row) {
  const cell = ({ kind, show, peak }) => h("td", { class: kind ?? "figure" }, show(row, peak));
  return h("tr", {}, columns.map(cell));
}

/** `sort` is the key of the first ordering. With `top`, there is no way to more rows than that. */
export function table({ id, columns: wanted, rows, sort, first = pageSize, top }) {
  if (rows.length === 0) return h("p.empty", {}, "None.");
  const columns = wanted
    .flat()
    .filter(Boolean)
    .map((column) => withPeak(column, rows));
  const order = ordering({ id, columns, sort });
  const ordered = sorted(rows, order);
  const body = h("tbody");
  const more = h("button.more", { type: "button", onclick: () => extend(5 * pageSize) });
  function extend(amount) {
    const shown = body.children.length;
    body.append(...ordered.slice(shown, shown + amount).map((row) => drawRow(columns, row)));
    const left = ordered.length - body.children.length;
    more.textContent = `Show more (${count(left)} left)`;
    more.hidden = left === 0 || top !== undefined;
  }
  extend(top ?? first);
  const headings = columns.map((column) => heading(id, column, order));
  const head = h("thead", {}, h("tr", {}, headings));
  return h("div.scroller", {}, h("table", { id }, head, body), more);
}

/** A card with a table and a search box, which looks in `textOf(row)`. */
export function searchableTable(title, textOf, options) {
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
