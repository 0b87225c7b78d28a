// Which function ran when: a lane for each of the busiest, as high as its share of each moment.

import { card, h, svg } from "./dom.js";
import { percent, time } from "./format.js";
import { entry } from "./model.js";
import { profile } from "./report.js";
import { go } from "./route.js";
import { functionLink, rough, swatch, tint } from "./widgets.js";

const slices = 500;
const mostLanes = 16;
const mostThreads = 24;
const ticks = 5;
const outside = -1;
const others = -2;

function clipped(spans, { from, to }) {
  return spans
    .map(([start, length, id]) => [Math.max(start, from), Math.min(start + length, to), id])
    .filter(([start, end]) => end > start);
}

/** Lanes of `{ id, ns, heights }`, busiest first. */
function lanesOf(spans, { from, to }) {
  const totals = new Map();
  for (const [start, end, id] of spans) totals.set(id, (totals.get(id) ?? 0) + end - start);
  const busiest = [...totals].sort(([, a], [, b]) => b - a).slice(0, mostLanes);
  const own = new Set([outside, ...busiest.map(([id]) => id)]);
  const lanes = new Map();
  for (const [start, end, fnId] of spans) {
    const id = own.has(fnId) ? fnId : others;
    const lane = entry(lanes, id, () => ({ id, ns: 0, heights: new Array(slices).fill(0) }));
    const [left, right] = [start, end].map((ns) => (slices * (ns - from)) / (to - from));
    lane.ns += end - start;
    for (let slice = Math.floor(left); slice < Math.min(right, slices); slice++) {
      lane.heights[slice] += Math.min(right, slice + 1) - Math.max(left, slice);
    }
  }
  return [...lanes.values()].sort((a, b) => (a.id < 0) - (b.id < 0) || b.ns - a.ns);
}

function zoomOnDrag(plot, { from, to }) {
  const at = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    return Math.min(1, Math.max(0, (clientX - left) / width));
  };
  let anchor;
  const range = (event) => [Math.min(anchor, at(event)), Math.max(anchor, at(event))];
  const mark = ([left, right]) => {
    plot.parentNode.style.setProperty("--from", `${100 * left}%`);
    plot.parentNode.style.setProperty("--to", `${100 * right}%`);
  };
  plot.addEventListener("pointerdown", (event) => {
    anchor = at(event);
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => anchor !== undefined && mark(range(event)));
  plot.addEventListener("pointerup", (event) => {
    const [left, right] = range(event);
    anchor = undefined;
    mark([0, 0]);
    const ns = (part) => Math.round(from + part * (to - from));
    if (right - left > 0.005) go({ from: ns(left), to: ns(right) });
  });
  return plot;
}

function drawLane({ id, ns, heights }, window, { total, roughBelow }) {
  const fn = profile.functions[id];
  const label = id === outside ? "outside guest code" : "other functions";
  const steps = heights.map((height, x) => `V${(1 - Math.min(1, height)).toFixed(3)}H${x + 1}`);
  const shape = svg(
    "svg",
    { viewBox: `0 0 ${slices} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: `M0 1${steps.join("")}V1z` }),
  );
  return [
    fn ? functionLink(fn) : h("span.name.remark", {}, swatch(), label),
    zoomOnDrag(h("div.plot", { style: tint(fn?.file) }, shape), window),
    h("span.figure", {}, ns < roughBelow ? rough(time(ns)) : time(ns)),
    h("span.figure.remark", {}, percent(ns, total)),
  ];
}

function axis({ from, to }) {
  const label = (_, i) =>
    h("span", {}, i ? "+" : "", time(i ? (i * (to - from)) / (ticks - 1) : from));
  return [h("span"), h("div.axis", {}, Array.from({ length: ticks }, label)), h("span"), h("span")];
}

function controls({ from, to }, end) {
  const button = (label, shift, scale) => {
    const width = Math.min(end, Math.max(slices, (to - from) * scale));
    const start = (from + to - width) / 2 + shift * width;
    const left = Math.round(Math.min(end - width, Math.max(0, start)));
    const onclick = () => go({ from: left, to: Math.round(left + width) });
    return h(
      "button",
      { type: "button", id: label.toLowerCase().replace(" ", "-"), onclick },
      label,
    );
  };
  return [
    h("span.remark", {}, "Drag across a lane to zoom"),
    button("Earlier", -0.5, 1),
    button("Later", 0.5, 1),
    button("Zoom in", 0, 0.5),
    button("Zoom out", 0, 2),
  ];
}

export function timelineView(params) {
  const { timelines: threads } = profile;
  const end = threads
    .flatMap(({ spans }) => spans)
    .reduce((latest, [start, length]) => Math.max(latest, start + length), 1);
  const asked = { from: Number(params.from), to: Number(params.to) };
  const window = asked.from >= 0 && asked.to > asked.from ? asked : { from: 0, to: end };
  const draw = ({ title: name, spans, rough_below: roughBelow }, index) => {
    const found = lanesOf(clipped(spans, window), window);
    const total = found.reduce((sum, { ns }) => sum + ns, 0);
    const lanes = found.map((lane) => drawLane(lane, window, { total, roughBelow }));
    const title = threads.length > 1 ? name : "Timeline";
    return card(
      title,
      index === 0 && controls(window, end),
      h("div.lanes", {}, axis(window), lanes),
    );
  };
  const left = threads.length - mostThreads;
  const busiest = new Set(threads.toSorted((a, b) => b.busy - a.busy).slice(0, mostThreads));
  return [
    profile.timelineCaveats.map((caveat) => h("p.warning", {}, caveat)),
    threads.filter((thread) => busiest.has(thread)).map(draw),
    left > 0 && h("p.empty", {}, `${left} threads that were less busy are not shown.`),
  ];
}
