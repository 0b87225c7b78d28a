// Prints the tree that Chrome's trace engine builds: for each thread, a row for each frame.
import { analyzeTrace } from "@paulirish/trace_engine/analyze-trace.mjs";

function rows(node, callers) {
  const stack = [...callers, node.entry.name];
  const own = { stack, ns: Math.round(1000 * node.entry.dur) };
  return [own, ...node.children.flatMap((child) => rows(child, stack))];
}

const { parsedTrace } = await analyzeTrace(process.argv[2]);
const threads = [...parsedTrace.data.Renderer.processes.values()]
  .flatMap((owner) => [...owner.threads.values()])
  .map(({ tree }) => [...tree.roots].flatMap((root) => rows(root, [])));
console.log(JSON.stringify(threads));
