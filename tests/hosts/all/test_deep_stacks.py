"""One depth limit holds for the samples of every host, and none for its counts."""

import pytest

# Each recurses as deep as its first argument says, and spins there.
PROGRAMS = {
    "perl": """sub spin { my $n = 0; $n++ while $n < ROUNDS }
        sub down { $_[0] > 1 ? down($_[0] - 1) : spin(); 1 } down($ARGV[0]);""",
    "lua": """local function spin() local n = 0 while n < ROUNDS do n = n + 1 end end
        local function down(n) if n > 1 then down(n - 1) else spin() end end
        down(tonumber(arg[1]))""",
    "python": "import sys\n"
    "sys.setrecursionlimit(20_000)\n"
    "def spin():\n"
    "    for _ in range(ROUNDS): pass\n"
    "def down(n): down(n - 1) if n > 1 else spin()\n"
    "down(int(sys.argv[1]))",
    "parrot": """.sub main :main
          .param pmc argv
          $P0 = getinterp
          $P0.'recursion_limit'(20000)
          $I0 = argv[1]
          down($I0)
        .end
        .sub down
          .param int n
          dec n
          if n goto deeper
          spin()
          .return ()
        deeper:
          down(n)
        .end
        .sub spin
          $I0 = ROUNDS
        again:
          dec $I0
          if $I0 goto again
        .end
        """,
}


def record(host, mode, frames, rounds=1):
    """Returns the calls of each function, by its plain name."""
    host.program.write_text(PROGRAMS[host.name].replace("ROUNDS", str(rounds)))
    host.run(f"-q -m {mode}", frames - 2)  # The top level and `spin` are frames too.
    functions = host.sh.report("out")["functions"]
    return {each["name"].split(";")[-1].split("::")[-1]: each["calls"] for each in functions}


@pytest.mark.parametrize("frames, truncated", [(10_000, False), (10_001, True)])
def test_a_sample_is_truncated_past_10_000_frames(host, frames, truncated):
    # Samples of a deep stack are costly, and so far apart: spin longer until one falls there.
    for rounds in (2_000_000 * 4**i for i in range(6)):
        functions = record(host, "sample", frames, rounds)
        if "spin" in functions:
            break
    assert "spin" in functions
    assert ("[truncated]" in functions) == truncated


def test_a_mode_that_follows_calls_keeps_every_frame(host):
    calls = record(host, "calls", 12_002)
    assert calls["down"] == 12_000
    assert "[truncated]" not in calls
