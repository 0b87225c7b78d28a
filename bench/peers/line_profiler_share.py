"""Runs a workload under line_profiler, and prints the share that it gives to `first`."""

import ast
import importlib
import sys
from pathlib import Path

del sys.argv[0]
tree = ast.parse(Path(sys.argv[0]).read_text())
for statement in tree.body:
    if isinstance(statement, ast.FunctionDef):
        decorator = ast.copy_location(ast.Name("profile", ast.Load()), statement)
        statement.decorator_list.append(decorator)

profile = importlib.import_module("line_profiler").LineProfiler()
exec(compile(tree, sys.argv[0], "exec"), {"profile": profile})
times = {
    name: sum(time for _, _, time in lines)
    for (_, _, name), lines in profile.get_stats().timings.items()
}
print(f"{100 * times['first'] / (times['first'] + times['second']):.1f}")
