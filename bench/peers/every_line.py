"""Runs a script under line_profiler, which only sees the functions that it is given."""

import ast
import contextlib
import gc
import sys
import types

from line_profiler import LineProfiler  # type: ignore[import]


def main() -> None:
    sys.argv.pop(0)
    with open(sys.argv[0]) as script:
        statements = ast.parse(script.read()).body
    profiler = LineProfiler()
    names = {"__name__": "__main__"}

    def run(part: list[ast.stmt]) -> None:
        exec(compile(ast.Module(part, []), sys.argv[0], "exec"), names)

    # The script's imports and definitions run first, so that their functions exist.
    defining = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    run([each for each in statements if isinstance(each, defining)])
    for each in gc.get_objects():
        if isinstance(each, types.FunctionType):
            # It pads the code of look-alike functions, and Python refuses some of the results.
            with contextlib.suppress(ValueError):
                profiler.add_function(each)
    profiler.runcall(run, [each for each in statements if not isinstance(each, defining)])


if __name__ == "__main__":
    main()
