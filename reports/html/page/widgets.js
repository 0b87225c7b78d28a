// The small parts that many views share: links, figures and the search box.

import { h } from "./dom.js";
import { percent, plural, share } from "./format.js";
import { unsure } from "./report.js";
import { address, remember, route } from "./route.js";

const hues = [45, 250, 160, 85, 305, 200, 10, 125];

/** The style that gives a file its colour. The busiest files get one each; the rest are grey. */
export function tint(file) {
  const hue = hues[file?.rank];
  return hue === undefined ? { "--hue": 260, "--vivid": 0.15 } : { "--hue": hue };
}

export function swatch(file) {
  return h("i.swatch", { style: tint(file) });
}

export function functionLink(fn, params) {
  const href = address("function", { id: fn.id, ...params });
  const place = `${fn.file.shortName}:${fn.line}`;
  const which = fn.hasNamesake && h("span.which", {}, place);
  return h("a.name", { href, title: `${fn.name}\n${place}` }, swatch(fn.file), fn.name, which);
}

export function placeLink(file, line) {
  if (file.isNative) return "";
  const href = address("file", { id: file.id, line: line || undefined });
  return h("a.place", { href, title: file.name }, file.shortName, line > 0 && `:${line}`);
}

export function opcodeLink(op) {
  return h("a.name", { href: address("opcode", { id: op.id }) }, op.name);
}

export function amountOf(cost, metric) {
  const text = metric.format(cost[metric.key]);
  if (!metric.isDuration || !unsure(cost)) return text;
  const title = `Rests on only ${plural(cost.samples, "sample")}`;
  return h("span.unsure", { title }, `~${text}`);
}

/** The figure is a share of `whole`; the bar is full at `peak`. */
export function shareBar(part, whole, peak) {
  const style = { "--share": share(part, peak) };
  return h("span.share", {}, h("span", {}, percent(part, whole)), h("i", { style }));
}

/** A test of text against the search in the address, or undefined if there is none. */
export function searchTest() {
  const wanted = route().params.q?.toLowerCase();
  return wanted ? (text) => text.toLowerCase().includes(wanted) : undefined;
}

export function searchBox(label, redraw) {
  const oninput = ({ target }) => {
    remember({ q: target.value });
    redraw();
  };
  const value = route().params.q ?? "";
  const attributes = { id: "search", type: "search", placeholder: label, "aria-label": label };
  return h("label.search", {}, h("input", { ...attributes, value, oninput }), h("kbd", {}, "/"));
}
