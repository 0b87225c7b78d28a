// The small parts that many views share: links, figures and the search box.

import { h } from "./dom.js";
import { percent, share } from "./format.js";
import { isRough, isUnsampled } from "./model.js";
import { address, remember, route } from "./route.js";

const hues = [45, 250, 160, 85, 305, 200, 10, 125];

/** The style that gives a file its colour. The user's files and the busiest get one each; the rest are grey. */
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
  const [prefix] = fn.name.match(/^(\w+(::|\.))*/);
  const name = [h("span.package", {}, prefix), h("span.own", {}, fn.name.slice(prefix.length))];
  return h("a.name", { href, title: `${fn.name}\n${place}` }, swatch(fn.file), name, which);
}

export function placeLink(file, line) {
  if (file.isNative) return "";
  const href = address("file", { id: file.id, line: line || undefined });
  return h("a.place", { href, title: file.name }, file.shortName, line > 0 && `:${line}`);
}

export function opcodeLink(op) {
  return h("a.name", { href: address("opcode", { id: op.id }) }, op.name);
}

/** A figure of `cost`, or with `amount` one that is worked out from it. */
export function amountOf(cost, metric, amount = cost[metric.key]) {
  if (isUnsampled(cost, metric)) return h("span.remark", {}, "unsampled");
  if (metric.isDuration && cost[metric.key] === 0) return h("span.remark", {}, "–");
  const text = metric.format(amount);
  return isRough(cost, metric) ? rough(text) : text;
}

export function rough(text) {
  return h("span.unsure", { title: "Rests on fewer than 10 samples" }, `~${text}`);
}

/** Empty for nothing, which may only be unsampled. */
export function shareOf(part, whole) {
  return part > 0 ? percent(part, whole) : "";
}

/** The figure is a share of `whole`; the bar is full at `peak`. */
export function shareBar(part, whole, peak) {
  const style = { "--share": share(part, peak) };
  return h("span.share", {}, h("span", {}, shareOf(part, whole)), h("i", { style }));
}

/** A test of text against the search in the address, or undefined if there is none. */
export function searchTest(name = "q") {
  const wanted = route().params[name]?.trim().toLowerCase();
  return wanted ? (text) => text.toLowerCase().includes(wanted) : undefined;
}

/** `name` is its parameter in the address. The key `/` leads to the box of the usual one. */
export function searchBox(label, redraw, { name = "q", onEnter } = {}) {
  const oninput = ({ target }) => {
    remember({ [name]: target.value });
    redraw();
  };
  const value = route().params[name] ?? "";
  const id = name === "q" ? "search" : name;
  const attributes = { id, type: "search", placeholder: label, "aria-label": label };
  const onkeydown = ({ key }) => key === "Enter" && onEnter?.();
  const input = h("input", { ...attributes, value, oninput, onkeydown });
  return h("label.search", {}, input, name === "q" && h("kbd", {}, "/"));
}
