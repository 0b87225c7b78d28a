// What changed since the base profile: in all, along each call path, and in the tables of `diff`.

import { card, figures, fill, h } from "./dom.js";
import { flameGraph } from "./flame.js";
import { plural, share, signed } from "./format.js";
import { isRough, isUnsampled } from "./model.js";
import { base, difference, metric, metrics, profile } from "./report.js";
import { amending, route } from "./route.js";
import { searchedText, table } from "./table.js";
import { functionLink, opcodeLink, placeLink, searchBox, searchTest } from "./widgets.js";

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

function coloured(change, text) {
  return h(
    (change > 0 && "span.worse") || (change < 0 && "span.better") || "span.remark",
    {},
    text,
  );
}

function changeGraph(by) {
  const matches = matchNodes();
  const costs = (node, part) => [matches.get(node)?.[part], node[part]];
  const change = (node, part) => {
    const [before, after] = costs(node, part).map((cost) => cost?.[by.key] ?? 0);
    return after - before;
  };
  const isDoubtful = (node, part) =>
    costs(node, part).every((cost) => !cost || isRough(cost, by) || isUnsampled(cost, by));
  const largest = profile.tree.reduce(
    (most, node) => Math.max(most, Math.abs(change(node, "self"))),
    0,
  );
  const shade = (part) => ({
    "--hue": part > 0 ? worseHue : betterHue,
    "--vivid": 1.5 * Math.sqrt(Math.abs(part)),
  });
  const key = (part, text) => h("span", {}, h("i.swatch", { style: shade(part) }), text);
  const remark = (node) => {
    const size = change(node, "inclusive");
    const mark = isDoubtful(node, "inclusive") ? "~" : "";
    return [coloured(size, mark + signed(size, by.format)), " since the base"];
  };
  return flameGraph({
    title: "The new profile, coloured by change",
    legend: [
      key(1, `more self ${by.name}`),
      key(0, "the same, or too few samples"),
      key(-1, "less"),
    ],
    paint: (node) => shade(isDoubtful(node, "self") ? 0 : share(change(node, "self"), largest)),
    remark,
  });
}

// A row's `figures` are the change, the same in percent, a mark for noise, and the two sides.
const changeOf = (row) => row.after - row.before;
const isNoise = (row) => row.figures[2] !== "";
const figureOf = (row, index) => coloured(isNoise(row) ? 0 : changeOf(row), row.figures[index]);

/** The first ordering has the largest changes first, whichever way they go. */
function figureColumns() {
  const side = (key, label, index) => {
    return {
      key,
      label,
      value: (row) => row[key],
      show: (row) => row.figures[index],
      isMinor: true,
    };
  };
  return [
    side("before", "Before", 3),
    side("after", "After", 4),
    { key: "change", label: "Change", value: changeOf, show: (row) => figureOf(row, 0) },
    {
      key: "by",
      label: "By",
      value: (row) => changeOf(row) / row.before || 0,
      show: (row) => figureOf(row, isNoise(row) ? 2 : 1),
    },
    { key: "size", value: (row) => Math.abs(changeOf(row)) },
  ];
}

/** `link(row)` is for a row that is not gone. */
function labelColumn(index, label, kind, link) {
  const value = (row) => row.labels[index];
  const plain = (row) => h(row.id === undefined ? "del.place" : "span.place", {}, value(row));
  const show = (row) => (link && row.id !== undefined ? link(row) : plain(row));
  return { key: `label${index}`, label, kind, value, show, isMinor: index > 0 };
}

function changeTables(by) {
  const { functions, lines, opcodes } = difference[by.name];
  const fnOf = ({ id }) => profile.functions[id];
  const described = [
    [
      "Functions that changed",
      "changes",
      functions,
      [
        labelColumn(0, "Function", "wide", (row) => functionLink(fnOf(row))),
        labelColumn(1, "Defined at", "text", (row) => placeLink(fnOf(row).file, fnOf(row).line)),
      ],
    ],
    [
      "Lines that changed",
      "line-changes",
      lines,
      [
        labelColumn(0, "Line", "text", ({ id, line }) => placeLink(profile.files[id], line)),
        labelColumn(1, "Source", "wide"),
      ],
    ],
    [
      "Opcodes that changed",
      "op-changes",
      opcodes,
      [labelColumn(0, "Opcode", "wide", ({ id }) => opcodeLink(profile.opcodes[id]))],
    ],
  ];
  const test = searchTest("filter");
  const showsNoise = route().params.noise !== undefined;
  const draw = ([title, id, { rows: all, left_out: leftOut }, labels]) => {
    const textOf = searchedText(labels);
    const found = all.filter((row) => !test || test(textOf(row)));
    const noisy = found.filter(isNoise).length;
    const rows = showsNoise ? found : found.filter((row) => !isNoise(row));
    const words = `${showsNoise ? "Hide" : "Show"} ${plural(noisy, "change")} within noise`;
    const toggle = {
      ...amending({ noise: showsNoise ? "" : "1" }),
      title: difference.noise_legend,
    };
    const columns = [labels, figureColumns()];
    return card(
      title,
      noisy > 0 && h("a", { ...toggle, id: `${id}-noise` }, words),
      table({ id, columns, rows, sort: "size", first: 20 }),
      leftOut > 0 && h("p.empty", {}, `opscope diff shows ${plural(leftOut, "smaller change")}.`),
    );
  };
  return described.filter(([, , rows]) => rows).map(draw);
}

export function differenceView() {
  const by = metric();
  if (!difference[by.name]) {
    const other = metrics.find(({ name }) => difference[name]);
    const mend = other ? ` Choose ${other.label} above.` : "";
    return h("p.warning", {}, `The base profile did not measure ${by.name}.${mend}`);
  }
  const { total, advice } = difference[by.name];
  const tables = h("div.stack", {}, changeTables(by));
  const filter = searchBox("Filter the changes", () => fill(tables, changeTables(by)), {
    name: "filter",
  });
  const warnings = [
    advice || [],
    profile.warnings.map((warning) => `New: ${warning}`),
    base.warnings.map((warning) => `Base: ${warning}`),
  ];
  return [
    h(
      "div.heading",
      {},
      figures(
        ["Before", total.figures[3]],
        ["After", total.figures[4]],
        ["Change", figureOf(total, 0), [figureOf(total, 1), " ", total.figures[2]]],
      ),
      h("p.trust", {}, h("span.badge", {}, "base"), h("code", {}, base.command)),
    ),
    warnings.flat().map((warning) => h("p.warning", {}, warning)),
    profile.tree.length > 1 && changeGraph(by),
    h("div.toolbar", {}, filter),
    tables,
  ];
}
