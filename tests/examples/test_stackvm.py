"""The embedding guide's VM."""

import pytest


def run(sh, options, program=None, status=0):
    program = program or sh.root / "examples/squares.stack"
    return sh.run(sh.build / "examples/stackvm", program, options, status=status)


@pytest.mark.parametrize("options", ["format=pprof", "format=trace", "mode=mixed", "mode=calls"])
def test_calls_and_callbacks_are_counted(sh, options):
    assert run(sh, f"{options},output=p").stdout == "610\n385\n"
    calls = {each["name"]: each["calls"] for each in sh.report("p")["functions"]}
    assert (calls["main"], calls["fib"], calls["square"]) == (1, 1973, 10)


def test_the_nesting_op_follows_the_annotated_ops_that_it_ran(sh):
    lines = run(sh, "output=stdout,annotations,canonical").stdout.splitlines()
    at = next(n for n, line in enumerate(lines) if "op:sum_over" in line)
    assert lines[at - 4 : at] == [
        "AN:{x{name:file}x}{x{value:maths.hll}x}",
        "AN:{x{name:line}x}{x{value:7}x}",
        "OP:{x{line:35}x}{x{time:1}x}{x{op:ret}x}",
        "CS:{x{ns:stackvm;main}x}{x{file:%s}x}{x{sub:0x3}x}{x{ctx:0x3}x}"
        % (sh.root / "examples/squares.stack"),
    ]
    assert lines.count("END_OF_RUNLOOP:1") == 1


def test_an_exception_through_the_wrapper_leaves_a_whole_profile(sh):
    program = sh.write("bad.stack", "sub main\npush 1\nsum_over f\nsub f\ncall missing\nret\nsub g")
    assert "no sub missing" in run(sh, "mode=count,output=p", program, status=1).stderr
    report = sh.report("p")
    assert (report["complete"], report["ops"]) == (True, 3)
