"""The embedding guide's recipe for a computed-goto loop, and the inline code that it relies on."""

import re

import pytest


def fib_calls(n):
    return 1 if n < 2 else 1 + fib_calls(n - 1) + fib_calls(n - 2)


def fib_ops(n):
    """A call that recurses runs 14 ops, and one that does not runs 5."""
    return 5 if n < 2 else 14 + fib_ops(n - 1) + fib_ops(n - 2)


def record(sh, options, n=15, env=None):
    sh.run(sh.build / "examples/gotovm", n, f"format=totals,output=p,{options}", env=env)
    return sh.report("p")


def column(report, key):
    return {each["name"].removeprefix("gotovm;"): each[key] for each in report["functions"]}


def test_the_guides_recipe_is_the_examples_code(sh):
    guide = (sh.root / "docs/embedding.md").read_text().partition("## A computed-goto loop")[2]
    blocks = re.findall(r"(?ms)^```c\n(.*?)^```", guide.partition("\n## ")[0])
    pieces = [piece for block in blocks for piece in block.split("/* ... */")]
    example = (sh.root / "examples/gotovm.c").read_text()
    bare = [re.sub(r"[\s\\]", "", text) for text in (example, *pieces)]
    assert len(pieces) > 3 and [piece for piece in bare[1:] if piece not in bare[0]] == []


@pytest.mark.unsanitized
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_the_recipe_compiles_cleanly_and_runs(sh, level):
    library = sh.build / "runcore"
    flags = ["-std=gnu99", level, "-Wall", "-Wextra", "-Werror", f"-I{sh.root}/runcore/include"]
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lopscope"]
    sh.run("gcc", *flags, sh.root / "examples/gotovm.c", *link, "-o", "vm")
    assert sh.run("./vm", 15, "mode=count,output=p").stdout == "610\n55\n"
    assert column(sh.report("p"), "calls") == {"main": 1, "fib": fib_calls(15) + fib_calls(10)}
    # The loader refuses it a library that is too old for the inline code.
    assert "opscope_private_miss@OPSCOPE_2" in sh.run("nm", "-D", "vm").stdout


@pytest.mark.parametrize(
    "options", ["mode=count", "mode=mixed,rate=20000", "mode=timed", "format=trace", "format=pprof"]
)
def test_every_op_and_call_is_counted(sh, options):
    report = record(sh, options)
    assert column(report, "calls") == {"main": 1, "fib": fib_calls(15) + fib_calls(10)}
    assert report["ops"] == 7 + fib_ops(15) + fib_ops(10)


@pytest.mark.parametrize("mode", ["count", "mixed", "timed", "calls"])
def test_a_region_starts_at_the_next_op_with_the_frames_that_were_not_reported(sh, mode):
    report = record(sh, f"mode={mode},paused")
    assert column(report, "calls") == {"main": 0, "fib": fib_calls(10)}
    if mode != "calls":
        assert column(report, "ops") == {"main": 4, "fib": fib_ops(10)}


@pytest.mark.parametrize("mode", ["count", "mixed", "timed"])
def test_the_inline_path_counts_what_the_general_one_does(sh, mode):
    def counts(report):
        sites = [(each["function"], each["offset"], each["count"]) for each in report["sites"]]
        calls = [(each["caller"], each["line"], each["count"]) for each in report["calls"]]
        return sites, calls, report["pairs"]

    general = record(sh, f"mode={mode}", env={"OPSCOPE_TEST_GENERAL_PATHS": "1"})
    assert counts(record(sh, f"mode={mode}")) == counts(general)


def test_the_inline_path_counts_in_the_call_tree_too(sh):
    record(sh, "mode=count")
    sh.run("opscope", "convert", "--to", "folded", "-o", "stacks", "p")
    stacks = dict(line.split() for line in (sh.folder / "stacks").read_text().splitlines())
    assert stacks == {"main": "7", "main;fib": str(fib_ops(15) + fib_ops(10))}


def test_a_sample_finds_the_frames_and_the_op_with_no_report_from_the_vm(sh):
    reports = (record(sh, "mode=sample,rate=20000", n) for n in range(26, 40))
    report = next(each for each in reports if each["samples"] > 20)
    assert column(report, "inclusive_ns")["main"] == report["total_ns"]
    code = "DUP PUSH LESS SKIP RET DUP PUSH ADD CALL SWAP PUSH ADD CALL ADD RET".split()
    fib = [each["name"] for each in report["functions"]].index("fib")
    sites = {(each["offset"], each["op"]) for each in report["sites"] if each["function"] == fib}
    assert sites and sites <= set(enumerate(code))
