// What changed since the base profile: in all, along each call path, by function and by opcode.

import { card, figures, h } from "./dom.js";
import { flameGraph } from "./flame.js";
import { count, percent, share, signed } from "./format.js";
import { base, measures, metric, metrics, profile, timeCaveat } from "./report.js";
import { table } from "./table.js";
import { functionLink, opcodeLink, swatch } from "./widgets.js";

const [worseHue, betterHue] = [25, 245];

/** For each node of the new tree, the node with the same path in the old one. */
function matchNodes() {
  const matches = new Map([[profile.tree[0], base.tree[0]]]);
  for (const node of profile.tree) {
    const old = new Map(matches.get(node)?.children.map((child) => [child.fn, child]));
    for (const child of node.children) {
      matches.set(child, old.get(child.fn && (child.fn.predecessor ?? null)));
    }
  }
  return matches;
}

function changeText(change, format) {
  const kind = (change > 0 && "span.worse") || (change < 0 && "span.better") || "span.remark";
  return h(kind, {}, signed(change, format));
}

function relativeChange(before, after) {
  if (before === 0) return after > 0 ? h("span.worse", {}, "new") : "";
  if (after >= 10 * before) return h("span.worse", {}, `×${count(Math.round(after / before))}`);
  return changeText(after - before, (size) => percent(size, before));
}

function changeGraph(by) {
  const matches = matchNodes();
  const change = (node, part) => node[part][by.key] - (matches.get(node)?.[part][by.key] ?? 0);
  const largest = profile.tree.reduce(
    (most, node) => Math.max(most, Math.abs(change(node, "self"))),
    0,
  );
  const shade = (part) => ({
    "--hue": part > 0 ? worseHue : betterHue,
    "--vivid": 1.5 * Math.sqrt(Math.abs(part)),
  });
  const key = (part, text) => h("span", {}, h("i.swatch", { style: shade(part) }), text);
  return flameGraph({
    title: "The new profile, coloured by change",
    legend: [key(1, `more self ${by.name}`), key(0, "the same"), key(-1, "less")],
    paint: (node) => shade(share(change(node, "self"), largest)),
    remark: (node) => [changeText(change(node, "inclusive"), by.format), " since the base"],
  });
}

/** Rows are `{ name, show, before, after }`. The largest changes, either way, come first. */
function changeTable(id, label, rows, format) {
  const change = (row) => row.after - row.before;
  const side = (key, title) => ({
    key,
    label: title,
    value: (row) => row[key],
    show: (row) => format(row[key]),
  });
  const columns = [
    { key: "name", label, kind: "wide", value: (row) => row.name, show: (row) => row.show() },
    side("before", "Before"),
    side("after", "After"),
    {
      key: "change",
      label: "Change",
      value: (row) => Math.abs(change(row)),
      show: (row) => changeText(change(row), format),
    },
    { show: (row) => relativeChange(row.before, row.after) },
  ];
  return table({ id, columns, rows: rows.filter(change), sort: "change", first: 20 });
}

function functionChanges({ key }) {
  const part = profile.measured.self && base.measured.self ? "self" : "inclusive";
  const row = (name, show, old, now) => ({
    name,
    show,
    before: old?.[part][key] ?? 0,
    after: now?.[part][key] ?? 0,
  });
  const gone = (fn) => row(fn.name, () => h("del.name", {}, swatch(), fn.name), fn);
  return [
    ...profile.functions.map((fn) => row(fn.name, () => functionLink(fn), fn.predecessor, fn)),
    ...base.functions.filter((fn) => !fn.successor).map(gone),
  ];
}

function opcodeChanges() {
  const rows = new Map();
  for (const { name, self } of base.opcodes) {
    rows.set(name, { name, show: () => h("del.name", {}, name), before: self.ops, after: 0 });
  }
  for (const op of profile.opcodes) {
    const before = rows.get(op.name)?.before ?? 0;
    rows.set(op.name, { name: op.name, show: () => opcodeLink(op), before, after: op.self.ops });
  }
  return [...rows.values()];
}

function timingNote(by) {
  if (by.usesClock) return h("p.warning", {}, `Beware: ${timeCaveat}.`);
  const text = "The two runs were timed in different ways. These are op counts, which are exact.";
  return base.measured.time && profile.measured.time && h("p.warning", {}, text);
}

export function differenceView() {
  const by = metric();
  if (!measures(base, by)) {
    const other = metrics.find((candidate) => measures(base, candidate));
    const mend = other ? ` Choose ${other.label} above.` : "";
    return h("p.warning", {}, `The base profile did not measure ${by.name}.${mend}`);
  }
  const [before, after] = [base.total[by.key], profile.total[by.key]];
  const counted = base.measured.ops && profile.measured.ops;
  return [
    h(
      "div.heading",
      {},
      figures(
        ["Before", by.format(before)],
        ["After", by.format(after)],
        ["Change", changeText(after - before, by.format), relativeChange(before, after)],
      ),
      h("p.trust", {}, h("span.badge", {}, "base"), h("code", {}, base.command)),
    ),
    timeCaveat !== "" && timingNote(by),
    base.warnings.map((warning) => h("p.warning", {}, `Base: ${warning}`)),
    profile.tree.length > 1 && changeGraph(by),
    h(
      "div.pair",
      {},
      card(
        "Functions that changed",
        [],
        changeTable("changes", "Function", functionChanges(by), by.format),
      ),
      counted &&
        card(
          "Opcode counts that changed",
          [],
          changeTable("op-changes", "Opcode", opcodeChanges(), count),
        ),
    ),
  ];
}
