"""A file of each stored format version opens for ever. Never record these files again."""

from pathlib import Path

import pytest

TRACES = Path(__file__).parent.parent / "traces"

# Calls, ops, self time and inclusive time.
FIGURES = {
    "v1.totals": {
        "(top level)": (1, 21, 65025, 91157),
        "(eval)": (1, 6, 5127, 26132),
        "main::fib": (25, 419, 21005, 21005),
    },
    "v1.trace": {
        "(top level)": (1, 21, 69129, 107044),
        "(eval)": (1, 6, 5759, 37915),
        "main::fib": (25, 419, 32156, 32156),
    },
}


def figures_of(profile):
    return {
        f["name"]: (f["calls"], f["ops"], f["self_ns"], f["inclusive_ns"])
        for f in profile["functions"]
    }


@pytest.mark.parametrize("name", FIGURES)
def test_a_stored_file_gives_the_figures_that_it_always_did(sh, name):
    profile = sh.report(TRACES / name)
    assert (profile["command"], profile["mode"]) == ("perl fib.pl", "timed")
    assert profile["complete"]
    assert FIGURES[name] == figures_of(profile)
    assert "sub fib { my $n = shift;" in sh.run("opscope", "annotate", TRACES / name).stdout


def test_a_stored_file_of_a_killed_run_keeps_its_open_calls_and_its_last_op(sh):
    profile = sh.report(TRACES / "v1.killed.totals")
    assert (profile["mode"], profile["complete"], profile["samples"]) == ("mixed", False, 973)
    assert {
        "(top level)": (1, 1000017, 0, 982887655),
        "main::hangs": (1, 3, 982887655, 982887655),
    } == figures_of(profile)
