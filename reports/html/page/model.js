// Turns the rows that reports/html/profile_data.cpp writes into linked objects.

export const embedded = JSON.parse(document.getElementById("data").textContent);

const costKeys = embedded.metrics.map(({ key }) => key);

/** An object with a field for each metric, and the `marks` that say how far each can be trusted. */
export function cost([marks = 0, ...values] = []) {
  const fields = { marks };
  costKeys.forEach((key, i) => (fields[key] = values[i] ?? 0));
  return fields;
}

export function isUnsampled({ marks }, { isDuration }) {
  return isDuration && (marks & 1) !== 0;
}

export function isRough({ marks }, { key }) {
  return (marks & (2 << costKeys.indexOf(key))) !== 0;
}

export function isZero(amounts) {
  return costKeys.every((key) => amounts[key] === 0);
}

/** The value at `key`, made first if need be. */
export function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** Each file gets as much of the end of its path as tells it from the others. */
function shortenNames(files) {
  const ending = ({ name }, folders) =>
    name.replace(/(?<![^\s([])[^\s([]*\/[^\s([/]*/g, (path) =>
      path
        .split("/")
        .slice(-1 - folders)
        .join("/"),
    ) || name;
  for (let folders = 0, left = files; left.length > 0; folders++) {
    const uses = new Map();
    for (const file of left) {
      file.shortName = ending(file, folders);
      uses.set(file.shortName, (uses.get(file.shortName) ?? 0) + 1);
    }
    left = left.filter((file) => uses.get(file.shortName) > 1 && file.shortName !== file.name);
  }
}

function loadFile([name, kind, self, source], id) {
  let text;
  return {
    id,
    name,
    isOwn: kind === "own",
    isNative: kind === "native",
    self: cost(self),
    functions: [],
    lines: new Map(),
    calls: [],
    get text() {
      return (text ??= source ? source.split("\n") : []);
    },
  };
}

/** The user's own files come first, and then the costliest. */
function rankFiles(files) {
  const { key } = embedded.metrics.find(({ name }) => name === embedded.first_metric);
  const isShownFirst = (file) => file.isOwn && !isZero(file.self);
  files
    .toSorted(
      (a, b) =>
        isShownFirst(b) - isShownFirst(a) || b.self[key] - a.self[key] || b.self.ops - a.self.ops,
    )
    .forEach((file, rank) => (file.rank = rank));
}

function loadFunctions(data, files) {
  const firsts = new Map();
  return data.functions.map(([name, fileId, line, calls, self, inclusive, ran], id) => {
    const file = files[fileId];
    const fn = { id, name, file, line, calls, self: cost(self), inclusive: cost(inclusive) };
    Object.assign(fn, { ran: ran === 1, lines: [], callers: [], callees: [], callsOnLines: [] });
    file.functions.push(fn);
    const first = entry(firsts, name, () => fn);
    if (first !== fn) first.hasNamesake = fn.hasNamesake = true;
    return fn;
  });
}

/** The first node is a root above all others. A node with no `fn` is `[truncated]`. */
function loadTree(rows, functions, total) {
  const nodes = [{ id: 0, inclusive: total, children: [] }];
  for (const [parentId, fnId, inclusive, calls, self] of rows) {
    const parent = nodes[parentId + 1];
    const node = { id: nodes.length, parent, fn: functions[fnId], calls, children: [] };
    parent.children.push(
      Object.assign(node, { self: self && cost(self), inclusive: cost(inclusive) }),
    );
    nodes.push(node);
  }
  return nodes;
}

/** A line that several functions have code on has a part for each. */
function loadLines(data, { files, functions }) {
  const load = ([fileId, number, fnId, hits, self]) => {
    return { file: files[fileId], number, fn: functions[fnId], hits, self: cost(self), sites: [] };
  };
  const lines = data.lines.map(load);
  for (const line of lines) line.file.lines.set(line.number, line);
  for (const part of data.shared_lines.map(load)) {
    (part.file.lines.get(part.number).parts ??= []).push(part);
  }
  for (const part of lines.flatMap((line) => line.parts ?? line)) part.fn.lines.push(part);
  return lines;
}

function loadOpcodes(data) {
  const opcodes = data.ops.map((name, id) => ({ id, name, self: cost(), escapes: 0, sites: [] }));
  for (const [id, self] of data.opcodes) opcodes[id].self = cost(self);
  return opcodes;
}

function loadSites(data, { files, functions }, opcodes) {
  return data.sites.map(([fnId, fileId, opId, offset, line, self, escapes, ...rest]) => {
    const [fn, file, op] = [functions[fnId], files[fileId], opcodes[opId]];
    const [forms = [], retries = 0, problem = ""] = rest;
    forms.sort(([, a], [, b]) => b - a);
    const site = { fn, file, op, offset, line, self: cost(self), escapes, forms, retries, problem };
    const whole = file.lines.get(line);
    for (const owner of [op, whole, whole.parts?.find((part) => part.fn === fn)]) {
      owner?.sites.push(site);
    }
    op.escapes += escapes;
    return site;
  });
}

/** A call that a native makes is on the line of the function that called the native. */
function linkCalls(data, { files, functions }) {
  for (const [callerId, calleeId, placeId, fileId, line, count, ...costs] of data.calls) {
    const [caller, callee, place] = [callerId, calleeId, placeId].map((id) => functions[id]);
    const [inclusive, forCaller] = costs.map((values) => cost(values));
    const call = { caller, callee, place, file: files[fileId], line, count, inclusive, forCaller };
    caller?.callees.push(call);
    callee.callers.push(call);
    place?.callsOnLines.push(call);
    call.file?.calls.push(call);
  }
}

/** All that a base profile has. */
export function loadOutline(data) {
  const files = data.files.map(loadFile);
  shortenNames(files);
  rankFiles(files);
  const functions = loadFunctions(data, files);
  const total = cost(data.about.total);
  return { ...data.about, total, files, functions, tree: loadTree(data.tree, functions, total) };
}

export function load(data) {
  const outline = loadOutline(data);
  const lines = loadLines(data, outline);
  const opcodes = loadOpcodes(data);
  linkCalls(data, outline);
  return {
    ...outline,
    lines,
    opcodes,
    sites: loadSites(data, outline, opcodes),
    inverted: loadTree(data.inverted, outline.functions, outline.total),
    pairs: data.pairs.map(([a, b, count]) => ({ first: opcodes[a], second: opcodes[b], count })),
    timelines: data.timelines,
    timelineCaveats: data.timeline_caveats,
  };
}
