// The flame graph: callers above callees, or the other way up, each as wide as its cost.

import { card, fill, h } from "./dom.js";
import { percent, plural, share } from "./format.js";
import { cost } from "./model.js";
import { metric, profile } from "./report.js";
import { address, amending, go, route } from "./route.js";
import { amountOf, functionLink, placeLink, searchBox, searchTest, tint } from "./widgets.js";

const narrowest = 0.0015;
const fewestLumped = 4;
const mostFrames = 6000;

const letterPixels = 7.2;
const widestPixels = 1500;

function nameOf(node) {
  if (node.lumped)
    return plural(node.lumped, route().params.inverted ? "more function" : "small callee");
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
      rest.inclusive[key] += child.inclusive[key];
      rest.inclusive.marks |= child.inclusive.marks;
      rest.lumped++;
    }
  }
  wide.sort((a, b) => b.inclusive[key] - a.inclusive[key]);
  return rest.inclusive[key] > fewestLumped * least ? [...wide, rest] : wide;
}

/** Places frames a row at a time: `{ node, row, left, width }`, in shares of the graph's width. */
function layOut(top, key) {
  const frames = [];
  for (let node = top; node; node = node.parent) {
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

/** The nodes whose names pass `test`, costliest first. A match inside a match is left out. */
function matchesIn(root, test, key) {
  const found = [];
  for (const pending = [root]; pending.length > 0;) {
    const node = pending.pop();
    if (node.fn && test(node.fn.name)) found.push(node);
    else for (const child of node.children) pending.push(child);
  }
  return found.sort((a, b) => b.inclusive[key] - a.inclusive[key]);
}

/** A match that is too small to draw, or lies outside the zoom, lights the frame that holds it. */
function markMatches(frames, test, matches) {
  const drawn = new Map(frames.map(({ node, element }) => [node, element]));
  for (const [{ fn }, element] of drawn)
    element.classList.add(fn && test(fn.name) ? "match" : "other");
  for (let node of matches.filter((match) => !drawn.has(match))) {
    while (!drawn.has(node)) node = node.parent;
    drawn.get(node).classList.add("holder");
  }
}

function describe(node, remark) {
  const by = metric();
  const part = (label, amount) => [
    h("b", {}, amountOf(amount, by)),
    ` ${label}`,
    amount[by.key] > 0 && ` (${percent(amount[by.key], profile.total[by.key])})`,
  ];
  const { fn } = node;
  return [
    fn ? functionLink(fn) : h("span.name", {}, nameOf(node)),
    fn && placeLink(fn.file, fn.line),
    h("span.push", {}, part("in all", node.inclusive)),
    node.self && h("span", {}, part("self", node.self)),
    fn && node.self && profile.measured.calls && h("span", {}, plural(node.calls, "call")),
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

function linkOf(node, top) {
  const opened = node.lumped ? node.parent.fn : node === top && node.fn;
  if (opened) return { href: address("function", { id: opened.id }) };
  return node.lumped ? { href: address("functions") } : amending({ zoom: node.id || "" });
}

function drawFrame({ node, row, left, width, above }, top, paint) {
  const style = {
    ...(node.lumped ? tint() : paint(node)),
    "--row": row,
    left: `${100 * left}%`,
    width: `${100 * width}%`,
  };
  const attributes = {
    id: `frame-${node.id}`,
    ...linkOf(node, top),
    style,
    tabindex: node === top ? 0 : -1,
  };
  return h(
    above ? "a.frame.above" : "a.frame",
    { ...attributes, "aria-label": nameOf(node) },
    width > 0.02 && h("span", {}, fitted(nameOf(node), width)),
  );
}

function drawFrames(frames, top, { paint, remark }, details) {
  const show = (node) => fill(details, describe(node, remark));
  for (const frame of frames) {
    frame.element = drawFrame(frame, top, paint);
    frame.element.addEventListener("mouseenter", () => show(frame.node));
    frame.element.addEventListener("focus", () => show(frame.node));
    frame.element.addEventListener("keydown", (event) => onKey(event, frames, frame));
  }
  show(top);
  const elements = frames.map((frame) => frame.element);
  return h("div.flame", { onmouseleave: () => show(top) }, elements);
}

function directionSwitch(isInverted) {
  const choice = (label, inverted) => {
    const onclick = () => go({ inverted: inverted ? "1" : "", zoom: "" });
    const id = inverted ? "callees-first" : "callers-first";
    return h("button", { id, "aria-pressed": String(inverted === isInverted), onclick }, label);
  };
  return h("div.switch", {}, choice("Callers first", false), choice("Callees first", true));
}

/** `paint(node)` gives a frame's style, and `remark(node)` one more fact about it. */
export function flameGraph({
  title,
  legend,
  paint = (node) => tint(node.fn?.file),
  remark,
  canInvert,
}) {
  const isInverted = Boolean(canInvert && route().params.inverted);
  const tree = isInverted ? profile.inverted : profile.tree;
  const [[root], { key }] = [tree, metric()];
  const top = tree[Number(route().params.zoom)] ?? root;
  const frames = layOut(top, key);
  // A zoom keeps the height, so that a frame stays under the pointer for a second click.
  const rows = Math.max(frames.at(-1).row, layOut(root, key).at(-1).row) + 1;
  const details = h("div.details");
  const holder = h("div.flame-holder", { style: { "--rows": rows } });
  const [status, hint] = [h("span.remark", { role: "status" }), h("span.remark.hint")];
  let matches = [];
  function draw() {
    const test = searchTest();
    matches = test ? matchesIn(root, test, key) : [];
    const sum = matches.reduce((total, node) => total + node.inclusive[key], 0);
    const found = sum > 0 ? `${percent(sum, root.inclusive[key])} matches` : "Matches have no cost";
    fill(status, test && (matches.length > 0 ? found : "No match"));
    fill(
      hint,
      matches.length > 0 ? "Enter goes to the next" : "Click a frame to zoom, and again to open it",
    );
    fill(holder, drawFrames(frames, top, { paint, remark }, details));
    if (test) markMatches(frames, test, matches);
  }
  function goToNextMatch() {
    if (matches.length > 0) go({ zoom: matches[(matches.indexOf(top) + 1) % matches.length].id });
  }
  draw();
  const onclick = () => go({ zoom: "" });
  const tools = [
    status,
    hint,
    h("button", { type: "button", onclick, disabled: top === root && "" }, "Zoom out"),
    canInvert && directionSwitch(isInverted),
    searchBox("Search functions", draw, { onEnter: goToNextMatch }),
  ];
  return card(title, tools, details, holder, h("div.legend", {}, legend));
}
