"""Each fast path has a general twin, and both must record the same."""

import pytest
import summary

NOTE = b"general_paths\x001"


@pytest.mark.parametrize("way", ["-m count", "-m timed", "-m mixed", "-m calls", "-f trace"])
def test_the_general_paths_count_what_the_fast_paths_do(program, sh, way):
    profile = program.record(way)
    assert NOTE not in profile.read_bytes()
    fast, natives = summary.counts(sh, profile), summary.natives(sh, profile)
    assert fast["calls"]

    profile = program.record(way, env={"OPSCOPE_TEST_GENERAL_PATHS": "1"})
    assert NOTE in profile.read_bytes()
    assert summary.counts(sh, profile) == fast
    assert summary.natives(sh, profile) == natives
