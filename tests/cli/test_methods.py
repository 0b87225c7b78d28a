"""What the command and its reports make of the wrapper and the hook, on real interpreters."""

import platform
import re
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="there is no wrapper")

RELEASED = Path(__file__).parents[1] / "compatibility/data/profiles"
PROGRAM = """\
class Lazy:
    def __getattr__(self, name):
        return 1
def steady(a):
    return a + a
def changing(a):
    return a + a
def plain(lazy):
    return lazy.size
lazy = Lazy()
for i in range(5000):
    steady(i)
    changing(1.5 if i // 200 % 2 else 1)
    plain(lazy)
print("ran")
"""


@pytest.fixture
def python(sh, build):
    if not any(build.glob("hosts/python/**/*.so")):
        pytest.skip("the Python host is not built")
    sh.write("a.py", PROGRAM)
    return lambda *flags: sh.run("opscope", "run", *flags, sys.executable, "a.py")


def lua(build, version):
    found = shutil.which(f"lua{version}")
    if not found or not (build / f"hosts/lua/{version}/opscope.so").exists():
        pytest.skip(f"the host for Lua {version} is not built")
    return found


def words(text):
    return " ".join(text.split())


def addition_in(report, function):
    (site,) = [
        site
        for site in report["sites"]
        if site["op"] == "BINARY_OP" and report["functions"][site["function"]]["name"] == function
    ]
    return site


@pytest.mark.parametrize("flags", [[], ["-m", "mixed"]], ids=["default", "chosen"])
def test_python_is_mixed_in_one_run_and_shows_its_forms(sh, python, flags):
    done = python(*flags)
    assert done.stdout == "ran\n" and "hook" not in done.stderr
    report = sh.report()
    assert (report["mode"], report["method"]) == ("mixed", "wrapper")
    steady = addition_in(report, "steady")
    assert (steady["count"], list(steady["forms"])) == (5000, ["BINARY_OP_ADD_INT"])
    assert steady["forms"]["BINARY_OP_ADD_INT"] > 4900
    assert {"BINARY_OP_ADD_INT", "BINARY_OP_ADD_FLOAT"} == set(
        addition_in(report, "changing")["forms"]
    )
    assert all(sum(site["forms"].values()) <= site["count"] for site in report["sites"])
    listing = sh.run("opscope", "annotate", "--ops", "--function", "steady").stdout
    assert re.search(r"BINARY_OP as BINARY_OP_ADD_INT (99|100)\.\d%\n", listing)


def test_the_escape_view_names_the_ops_that_failed_to_specialise(sh, python):
    python("-m", "count")
    table = words(sh.run("opscope", "report", "--by", "escape").stdout)
    assert re.search(r"keeps changing \d+ BINARY_OP changing \S*a.py:7", table)
    assert re.search(r"stays plain \d+ LOAD_ATTR plain \S*a.py:9", table)
    assert "steady" not in table


def test_under_the_hook_the_header_warns_and_there_are_no_forms(sh, python):
    summary = python("--method", "hook").stderr
    for text in (summary, sh.run("opscope", "report").stdout):
        assert "specialisation was off, so times can be far off" in words(text)
        assert "mode sample" in words(text) and "took over" not in text
    report = sh.report()
    assert (report["mode"], report["method"]) == ("timed", "hook")
    assert {site["forms"] for site in report["sites"]} == {None}


def test_a_python_profile_of_the_release_is_known_to_be_the_hooks(sh):
    assert sh.report(RELEASED / "threads.totals")["method"] == "hook"
    assert (
        "specialisation was off" in sh.run("opscope", "report", RELEASED / "threads.totals").stdout
    )


def test_a_timed_file_of_the_release_keeps_growing(sh, python):
    shutil.copyfile(RELEASED / "threads.totals", sh.folder / "all")
    python("--append", "-o", "all")
    report = sh.report("all")
    assert (report["mode"], report["clock"]) == ("timed", "cpu")
    assert addition_in(report, "steady")["count"] == 5000
    assert "and others the wrapper" in sh.run("opscope", "report", "all").stdout


def test_a_timed_baseline_under_the_hook_gates_a_default_run(sh, python):
    python("--method", "hook", "-o", "old")
    python("-o", "new")
    gate = sh.run("opscope", "diff", "--fail-above", "0", "old", "new").stdout
    assert re.search(r"Gate passed: ops .* unchanged", gate)
    assert "Beware" in sh.run("opscope", "diff", "--metric", "time", "old", "new").stdout


def test_a_run_with_no_sample_is_ranked_by_ops(sh, python):
    summary = python("--rate", "1").stderr
    for text in (summary, sh.run("opscope", "report").stdout):
        assert "too short to sample, so this ranks by op counts" in words(text)
        assert re.search(r"\d% +[\d,]+ .* 5,000 +steady", text)


def test_lua_5_4_is_mixed_in_one_run(sh, build):
    done = sh.run("opscope", "run", "-m", "mixed", lua(build, "5.4"), "-e", "print(1)")
    report = sh.report()
    assert (done.stdout, report["mode"], report["method"]) == ("1\n", "mixed", "wrapper")
    assert {site["forms"] for site in report["sites"]} == {None}


def test_lua_5_3_says_why_it_has_the_hook_and_takes_two_runs_under_any_name(sh, build):
    shutil.copy(lua(build, "5.3"), sh.folder / "lua")
    done = sh.run("opscope", "run", "-o", "timed", "./lua", "-e", "print(1)")
    assert done.stdout == "1\n" and "The hook took over from the wrapper: " in done.stderr
    assert (sh.report("timed")["mode"], sh.report("timed")["method"]) == ("timed", "hook")
    done = sh.run("opscope", "run", "-m", "mixed", "-o", "mixed", "./lua", "-e", "print(1)")
    assert (done.stdout, sh.report("mixed")["mode"]) == ("1\n1\n", "mixed")
