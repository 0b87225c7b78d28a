// The flame graph: callers above callees, each as wide as its cost.

import { card, fill, h } from "./dom.js";
import { percent, plural, share } from "./format.js";
import { add, cost } from "./model.js";
import { metric, profile } from "./report.js";
import { address, amended, go, route } from "./route.js";
import { amountOf, functionLink, placeLink, searchBox, searchTest, tint } from "./widgets.js";

const narrowest = 0.0015;
const fewestLumped = 4;
const mostFrames = 6000;
const mostAncestors = 12;

const letterPixels = 7.2;
const widestPixels = 1500;

function nameOf(node) {
  if (node.lumped) return plural(node.lumped, "small callee");
  return node.fn?.name ?? (node.parent ? "[truncated]" : "all");
}

/** Where a name will not fit, its package goes first: the end tells frames apart. */
function fitted(name, width) {
  const fits = name.length * letterPixels < width * Math.min(innerWidth, widestPixels);
  return fits ? name : name.replace(/^[\w:;.]*(?:::|[;.])(?=[\w<])/, "");
}

/** Costliest first. Many below `least` become one frame, or they would pass for self cost. */
function childrenToDraw(parent, key, least) {
  const rest = { id: `${parent.id}-rest`, parent, lumped: 0, inclusive: cost(), children: [] };
  const wide = [];
  for (const child of parent.children) {
    if (child.inclusive[key] > least) {
      wide.push(child);
    } else if (child.inclusive[key] > 0) {
      add(rest.inclusive, child.inclusive);
      rest.lumped++;
    }
  }
  wide.sort((a, b) => b.inclusive[key] - a.inclusive[key]);
  return rest.inclusive[key] > fewestLumped * least ? [...wide, rest] : wide;
}

/** Places frames a row at a time: `{ node, row, left, width }`, in shares of the graph's width. */
function layOut(top, key) {
  const frames = [];
  for (let node = top; node && frames.length <= mostAncestors; node = node.parent) {
    frames.unshift({ node, left: 0, width: 1, above: node !== top });
  }
  frames.forEach((frame, row) => (frame.row = row));
  for (let next = frames.length - 1; next < frames.length && frames.length < mostFrames; next++) {
    const parent = frames[next];
    let { left } = parent;
    for (const node of childrenToDraw(parent.node, key, narrowest * top.inclusive[key])) {
      const width = share(node.inclusive[key], top.inclusive[key]);
      frames.push({ node, row: parent.row + 1, left, width });
      left += width;
    }
  }
  return frames;
}

/** The cost of the frames whose names pass `test`, with a match inside a match counted once. */
function matchedCost(root, test, key) {
  let sum = 0;
  for (const pending = [root]; pending.length > 0;) {
    const node = pending.pop();
    if (node.fn && test(node.fn.name)) sum += node.inclusive[key];
    else for (const child of node.children) pending.push(child);
  }
  return sum;
}

function describe(node, remark) {
  const by = metric();
  const part = (label, amount) => [
    h("b", {}, amountOf(amount, by)),
    ` ${label} (${percent(amount[by.key], profile.total[by.key])})`,
  ];
  const { fn } = node;
  return [
    fn ? functionLink(fn) : h("span.name", {}, nameOf(node)),
    fn && placeLink(fn.file, fn.line),
    h("span.push", {}, part("in all", node.inclusive)),
    node.parent && node.self && h("span", {}, part("self", node.self)),
    fn && profile.measured.calls && h("span", {}, plural(node.calls, "call")),
    remark && node.self && h("span", {}, remark(node)),
  ];
}

function neighbour(frames, from, key) {
  const beside = (step) => frames[frames.indexOf(from) + step];
  if (key === "ArrowUp") return frames.find(({ node }) => node === from.node.parent);
  if (key === "ArrowDown") return frames.find(({ node }) => node.parent === from.node);
  const next = (key === "ArrowLeft" && beside(-1)) || (key === "ArrowRight" && beside(1));
  return next && next.row === from.row ? next : undefined;
}

function onKey(event, frames, frame) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") go({ zoom: undefined });
  if (!event.key.startsWith("Arrow")) return;
  event.preventDefault();
  neighbour(frames, frame, event.key)?.element.focus();
}

function targetOf(node, top) {
  const opened = node.lumped ? node.parent.fn : node === top && node.fn;
  if (opened) return address("function", { id: opened.id });
  return node.lumped ? address("functions") : amended({ zoom: node.id || "" });
}

function drawFrame({ node, row, left, width, above }, top, paint) {
  const href = targetOf(node, top);
  const style = {
    ...(node.lumped ? tint() : paint(node)),
    "--row": row,
    left: `${100 * left}%`,
    width: `${100 * width}%`,
  };
  const attributes = { id: `frame-${node.id}`, href, style, tabindex: node === top ? 0 : -1 };
  return h(
    above ? "a.frame.above" : "a.frame",
    { ...attributes, "aria-label": nameOf(node) },
    width > 0.02 && h("span", {}, fitted(nameOf(node), width)),
  );
}

function drawFrames(top, { paint, remark }, details) {
  const test = searchTest();
  const frames = layOut(top, metric().key);
  const show = (node) => fill(details, describe(node, remark));
  for (const frame of frames) {
    frame.element = drawFrame(frame, top, paint);
    if (test) frame.element.classList.add(test(frame.node.fn?.name ?? "") ? "match" : "other");
    frame.element.addEventListener("mouseenter", () => show(frame.node));
    frame.element.addEventListener("focus", () => show(frame.node));
    frame.element.addEventListener("keydown", (event) => onKey(event, frames, frame));
  }
  show(top);
  return h(
    "div.flame",
    { style: { "--rows": frames.at(-1).row + 1 }, onmouseleave: () => show(top) },
    frames.map((frame) => frame.element),
  );
}

/** `paint(node)` gives a frame's style, and `remark(node)` one more fact about it. */
export function flameGraph({ title, legend, paint = (node) => tint(node.fn?.file), remark }) {
  const [root] = profile.tree;
  const top = profile.tree[Number(route().params.zoom)] ?? root;
  const details = h("div.details");
  const holder = h("div.flame-holder");
  const matched = h("span.remark", { role: "status" });
  function draw() {
    const [test, { key }] = [searchTest(), metric()];
    fill(matched, test && `${percent(matchedCost(root, test, key), root.inclusive[key])} matches`);
    fill(holder, drawFrames(top, { paint, remark }, details));
  }
  draw();
  const hint = top.fn ? "Click it again to open the function" : "Click a frame to zoom";
  const tools = [
    h("span.remark", {}, hint),
    top !== root && h("button", { type: "button", onclick: () => go({ zoom: "" }) }, "Zoom out"),
    matched,
    searchBox("Search functions", draw),
  ];
  return card(title, tools, details, holder, h("div.legend", {}, legend));
}
