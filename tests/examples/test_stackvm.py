"""The embedding guide's VM."""

import re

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


def adjacency(sh, *profiles):
    lines = sh.run("opscope", "report", "--by", "pair", "--limit", 0, *profiles).stdout.splitlines()
    rows = [line.split() for line in lines if re.match(r" *[\d.]+% ", line)]
    return {f"{row[-2]} {row[-1]}": row[-3] for row in rows}


# It counts up to 4. Each round takes a jump over an op that never runs, and one back or onwards.
JUMPS = """sub main
push 0
push 1
add
push 0
jump_unless 2
mul
dup
push 3
swap
less
jump_unless -9
print
ret
"""


@pytest.mark.parametrize("options", ["mode=count", "format=trace"])
def test_only_pairs_with_no_jump_between_them_are_adjacent(sh, options):
    run(sh, f"{options},output=p", sh.write("jumps.stack", JUMPS))
    marks = adjacency(sh, "p")
    assert (marks.pop("jump_unless dup"), marks.pop("jump_unless push")) == ("never", "never")
    assert "jump_unless print" in marks and set(marks.values()) == {"≤100.0%"}
    assert adjacency(sh, "p", "p")["push add"] == "≤100.0%"


def test_a_pair_that_is_sometimes_adjacent_has_its_share(sh):
    # The first jump is not taken, the second leads onwards and the third back.
    ops = "push 1,jump_unless 9,push 0,jump_unless 3,push 7,ret,push 0,jump_unless -3"
    run(sh, "mode=count,output=p", sh.write("a.stack", "sub main\n" + ops.replace(",", "\n")))
    assert adjacency(sh, "p")["jump_unless push"] == "≤66.7%"


def test_pprof_text_does_not_say_which_pairs_are_adjacent(sh):
    run(sh, "format=pprof,output=p")
    assert set(adjacency(sh, "p").values()) == {"?"}
