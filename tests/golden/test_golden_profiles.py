"""Real programs give the profiles in profiles/, on each host and in each mode.

To renew the files after a change that is meant to alter them, or for another interpreter:

    RENEW_GOLDEN=1 python3 -m pytest tests/golden -k golden_file
"""

from pathlib import Path

import pytest
import summary

PROFILES = Path(__file__).parent / "profiles"
WAYS = ["-m count", "-m timed", "-m mixed", "-m calls", "-f trace", "-f pprof"]


def heading(program):
    return f"Holds only for {program.version}."


def golden_lines(program):
    """Skips the test if the file was made with another interpreter or library."""
    path = PROFILES / f"{program.name}.txt"
    if not path.exists():
        pytest.skip(f"there is no golden profile for {program.version}")
    lines = path.read_text().splitlines()
    if lines[0] != heading(program):
        pytest.skip(f"{path.name}: {lines[0]} This is {program.version}.")
    return lines


def current_lines(program, method="auto"):
    counts = {way: program.counts(f"{way} --method {method}") for way in WAYS}
    digests = [line for way in WAYS for line in summary.digest_lines(way, counts[way])]
    return [heading(program), "", *digests, "", *summary.function_lines(counts["-m count"])]


def test_every_mode_and_format_gives_the_golden_file(program, users_environment):
    if users_environment.get("RENEW_GOLDEN"):
        (PROFILES / f"{program.name}.txt").write_text("\n".join(current_lines(program)) + "\n")
    assert golden_lines(program) == current_lines(program)


@pytest.mark.parametrize("program", ["lua5.4", "python", "newest-python"], indirect=True)
def test_the_hook_gives_the_same_profiles_as_the_wrapper(program):
    assert golden_lines(program) == current_lines(program, "hook")


def test_samples_fall_only_where_ops_and_calls_were_counted(program, sh):
    """It compares with a longer run than the golden one, so it holds for any interpreter."""
    counted = sh.report(program.record("-m count", rounds=20))
    sampled = sh.report(program.record("-m sample --rate 10000", rounds=20))

    def keys(part, report):
        return {row[0] for row in part(report)}

    def edges(report):
        """Without their lines: a sample may know only the statement that a call is in."""
        return {(caller, callee) for caller, _, callee in keys(summary.calls, report)}

    assert sampled["calls"] and sampled["sites"]
    assert keys(summary.functions, sampled) - keys(summary.functions, counted) == set()

    # A sample can catch a Python generator being made. The counts show only who resumes it.
    generators = {site[0] for site in keys(summary.sites, counted) if site[3] == "RETURN_GENERATOR"}
    assert {edge for edge in edges(sampled) - edges(counted) if edge[1] not in generators} == set()

    # From Lua 5.4, the op of a sample is an estimate: one of those before the place where it stops.
    if program.name not in ("lua-5.4", "lua-5.5"):
        uncounted = keys(summary.sites, sampled) - keys(summary.sites, counted)
        # The op that starts a region began before it, and so is not counted. It may be sampled.
        assert {(name, line, op) for name, _, line, op in uncounted} <= program.region_starts
