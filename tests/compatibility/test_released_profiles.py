"""The files of release 0.1.0 still read as that release read them.

data/profiles/ holds what it wrote and, beside each file, what its `report --json` printed. Never
record these again.
"""

import json
import shutil
from pathlib import Path

import pytest

PROFILES = Path(__file__).parent / "data/profiles"
FILES = [
    "timed.totals",
    "count.totals",
    "calls.totals",
    "sample.totals",
    "mixed.totals",
    "timed.trace",
    "timed.pprof",
    "appended.totals",  # Two runs.
    "killed.totals",  # Lua, ended by SIGKILL.
    "threads.totals",  # Python, on the CPU clock.
]
FUNCTION_INDEXES = {"caller", "callee", "function"}


def rows(report, table, keys):
    """The rows in no order, with each index of a function replaced by its name."""

    def cell(row, key):
        is_index = key in FUNCTION_INDEXES and row[key] is not None
        return report["functions"][row[key]]["name"] if is_index else row[key]

    return sorted(([cell(row, key) for key in keys] for row in report[table]), key=repr)


def assert_holds_all_of(report, released_file):
    """Every key of the release is there, with its value. There may be more keys."""
    released = json.loads(released_file.read_text())
    for key, value in released.items():
        if isinstance(value, list) and value:
            assert rows(report, key, value[0]) == rows(released, key, value[0]), key
        else:
            assert report[key] == value, key


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_keys_and_figures_that_the_release_gave(sh, name):
    assert_holds_all_of(sh.report(PROFILES / name), PROFILES / f"{name}.json")


def test_a_timed_file_gives_the_raw_figures_that_the_release_gave(sh):
    report = sh.report("--raw", PROFILES / "timed.totals")
    assert_holds_all_of(report, PROFILES / "timed.totals.raw.json")


@pytest.mark.parametrize("name", FILES)
def test_only_the_killed_run_draws_a_warning(sh, name):
    warned = sh.run("opscope", "report", PROFILES / name).stderr != ""
    assert warned == (name == "killed.totals")


def test_the_source_text_in_a_file_is_shown(sh):
    listing = sh.run("opscope", "annotate", "--file", "a.pl", PROFILES / "count.totals").stdout
    assert "fib($_[0] - 1) + fib($_[0] - 2)" in listing


@pytest.mark.usefixtures("perl_host")
def test_a_run_is_appended_to_a_file_of_the_release(sh):
    shutil.copyfile(PROFILES / "appended.totals", sh.folder / "all")
    sh.write("a.pl", "sub fib {} fib();")
    sh.run("opscope", "run", "--append", "-m", "calls", "-o", "all", "perl", "a.pl")
    calls = {each["name"]: each["calls"] for each in sh.report("all")["functions"]}
    assert (calls["main::fib"], calls["main::nap"]) == (2 * 5 + 1, 2)


@pytest.mark.usefixtures("perl_host")
def test_a_baseline_of_the_release_passes_the_gate_against_the_same_program(sh):
    program = """\
sub fib { $_[0] < 2 ? 1 : fib($_[0] - 1) + fib($_[0] - 2) }
sub nap { select undef, undef, undef, 0.02 }
fib(3);
nap();
"""
    sh.write("a.pl", program)
    sh.run("opscope", "run", "-m", "count", "-o", "new", "perl", "a.pl")
    gate = sh.run("opscope", "diff", "--fail-above", "0", PROFILES / "count.totals", "new")
    assert "Gate passed" in gate.stdout
