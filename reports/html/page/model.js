// Turns the rows that reports/html/html.cpp writes into linked objects, and sums them.

export const embedded = JSON.parse(document.getElementById("data").textContent);

const costKeys = embedded.metrics.map(({ key }) => key);

/** An object with a field for each metric, from values in the order of the table of metrics. */
export function cost(values = []) {
  const fields = {};
  costKeys.forEach((key, i) => (fields[key] = values[i] ?? 0));
  return fields;
}

export function add(sum, part) {
  for (const key of costKeys) sum[key] += part[key];
}

export function isZero(amounts) {
  return costKeys.every((key) => amounts[key] === 0);
}

/** The value at `key`, made first if need be. */
export function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** Sums sites by line. A line's `hits` is the count of its most executed op. */
export function linesOf(sites) {
  const files = new Map();
  for (const site of sites) {
    const { file, line: number } = site;
    const lines = entry(files, file, () => new Map());
    const line = entry(lines, number, () => ({ file, number, hits: 0, self: cost(), sites: [] }));
    if (site.op.name !== embedded.collapsed_name) line.hits = Math.max(line.hits, site.self.ops);
    line.sites.push(site);
    add(line.self, site.self);
  }
  return [...files.values()].flatMap((lines) => [...lines.values()]);
}

function loadFunctions(data, files) {
  return data.functions.map((row, id) => {
    const [ownName, fileId, line, calls, self, inclusive, tellingFile, isNative] = row;
    const file = Object.assign(files[fileId], { isNative: isNative === 1 });
    const name = ownName + (isNative ? " [native]" : tellingFile && ` of ${tellingFile}`);
    const fn = { id, name, file, line, calls, self: cost(self), inclusive: cost(inclusive) };
    add(file.self, fn.self);
    file.functions.push(fn);
    return Object.assign(fn, { sites: [], callers: [], callees: [], callsOnLines: [] });
  });
}

function markNamesakes(functions) {
  const firsts = new Map();
  for (const fn of functions) {
    const first = entry(firsts, fn.name, () => fn);
    if (first !== fn) first.hasNamesake = fn.hasNamesake = true;
  }
}

function loadSites(data, { files, functions, opcodes }) {
  return data.sites.map(([fnId, fileId, opId, offset, line, self, escapes, ...rest]) => {
    const [fn, file, op] = [functions[fnId], files[fileId], opcodes[opId]];
    const [forms = [], retries = 0, problem = ""] = rest;
    forms.sort(([, a], [, b]) => b - a);
    const site = { fn, file, op, offset, line, self: cost(self), escapes, forms, retries, problem };
    for (const owner of [fn, file, op]) owner.sites.push(site);
    add(op.self, site.self);
    op.escapes += escapes;
    return site;
  });
}

function linkCalls(data, functions) {
  for (const [callerId, calleeId, line, count, inclusive, placeId] of data.calls) {
    // A native's call is on the line of the function that called the native.
    const [caller, callee, place] = [functions[callerId], functions[calleeId], functions[placeId]];
    const call = { caller, callee, place, line, count, inclusive: cost(inclusive) };
    place?.callsOnLines.push(call);
    caller?.callees.push(call);
    callee.callers.push(call);
  }
}

/** The first node is a root above all others. A node with no `fn` is `[truncated]`. */
function loadTree(data, functions) {
  const nodes = [{ id: 0, calls: 0, self: cost(), inclusive: cost(), children: [] }];
  for (const [parentId, fnId, calls, self] of data.tree) {
    const parent = nodes[parentId + 1];
    const node = { id: nodes.length, parent, fn: functions[fnId], calls, children: [] };
    parent.children.push(Object.assign(node, { self: cost(self), inclusive: cost(self) }));
    nodes.push(node);
  }
  for (let id = nodes.length - 1; id > 0; id--) {
    add(nodes[id].parent.inclusive, nodes[id].inclusive);
  }
  return nodes;
}

function loadFile([name, source], id) {
  let text;
  return {
    id,
    name,
    shortName: name.replace(/(?<![^\s([])[^\s([]*\//g, "") || name,
    self: cost(),
    functions: [],
    sites: [],
    get text() {
      return (text ??= source ? source.split("\n") : []);
    },
  };
}

export function load(data) {
  const files = data.files.map(loadFile);
  const functions = loadFunctions(data, files);
  const opcodes = data.ops.map((name, id) => ({ id, name, self: cost(), escapes: 0, sites: [] }));
  const sites = loadSites(data, { files, functions, opcodes });
  linkCalls(data, functions);
  markNamesakes(functions);
  files
    .toSorted((a, b) => b.self.ops - a.self.ops || b.self.ns - a.self.ns)
    .forEach((file, rank) => (file.rank = rank));
  return {
    ...data.about,
    total: cost(data.about.total),
    files,
    functions,
    opcodes,
    sites,
    lines: linesOf(sites),
    tree: loadTree(data, functions),
    pairs: data.pairs.map(([a, b, count]) => ({ first: opcodes[a], second: opcodes[b], count })),
    threads: data.threads,
  };
}
