"""The overhead of modes timed and mixed is taken out when a real run is read."""

import platform

import pytest

# `spin` is nearly all overhead. `nap` has none to speak of. Each is called from two places.
PROGRAM = """
sub spin { my $s = 0; $s += $_ for 1 .. $_[0]; $s }
sub nap { select undef, undef, undef, 0.05 }
sub fib { $_[0] < 2 ? spin(1) : fib($_[0] - 1) + fib($_[0] - 2) }
sub both { spin(20000); nap() }
both(); fib(12); spin(20000);
nap();
"""


@pytest.fixture(params=["totals", "trace"])
def timed(sh, request):
    if not (sh.build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")
    sh.write("work.pl", PROGRAM)
    options = ["-m", "timed", "-f", request.param, "-o", "timed"]
    return sh.run("opscope", "run", *options, "work.pl")


def function(profile, name):
    return next(f for f in profile["functions"] if f["name"] == f"main::{name}")


def test_raw_leaves_in_exactly_the_overhead_that_is_otherwise_taken_out(sh, timed):
    compensated, raw = sh.report("timed"), sh.report("--raw", "timed")
    assert (compensated["compensated"], raw["compensated"]) == (True, False)
    assert raw["total_ns"] - compensated["total_ns"] == raw["overhead_ns"] > 0
    assert compensated["overhead_ns"] == raw["overhead_ns"]
    assert compensated["ops"] == raw["ops"]
    for table in ("functions", "lines", "sites", "threads"):
        assert sum(row["self_ns"] for row in compensated[table]) == compensated["total_ns"]


def test_cheap_ops_lose_time_and_waiting_keeps_it(sh, timed):
    compensated, raw = sh.report("timed"), sh.report("--raw", "timed")
    spin = function(compensated, "spin")
    assert 0 < spin["self_ns"] < function(raw, "spin")["self_ns"] - spin["ops"]
    assert function(compensated, "nap")["self_ns"] > 0.999 * function(raw, "nap")["self_ns"]


def test_the_summary_and_the_header_say_that_overhead_was_taken_out(sh, timed):
    assert "of overhead taken out" in " ".join(timed.stderr.split())
    for command in (["report"], ["annotate"], ["diff", "timed"]):
        assert "of overhead taken out" in sh.run("opscope", *command, "timed").stdout
        assert "taken out" not in sh.run("opscope", *command, "--raw", "timed").stdout


def test_exports_are_compensated_but_pprof2cg_is_not(sh, timed):
    def callgrind(*flags):
        return sh.run("opscope", "convert", "-t", "callgrind", "-o", "-", *flags, "timed").stdout

    assert sh.run("pprof2cg", "-o", "-", "timed").stdout == callgrind("--raw") != callgrind()


def test_each_run_is_compensated_before_it_is_merged(sh, timed):
    uncalibrated = sh.root / "tests/traces/v1.totals"
    parts = [sh.report(path) for path in ("timed", uncalibrated)]
    assert not parts[1]["compensated"]
    assert sh.report("timed", uncalibrated)["total_ns"] == sum(p["total_ns"] for p in parts)


@pytest.mark.parametrize("options", [["-f", "pprof"], ["-m", "calls"], ["-m", "mixed"]])
def test_pprof_text_and_other_modes_stay_as_recorded(sh, timed, options):
    sh.run("opscope", "run", "-q", *options, "-o", "other", "work.pl")
    assert sh.report("other") == sh.report("--raw", "other")


# Each spins until it has used 0.1 s, so it is sampled however busy the machine is.
SPINNERS = {
    "spin.py": "import time\nwhile time.process_time() < 0.1:\n    for i in range(9999): i += 1\n",
    "spin.lua": "while os.clock() < 0.1 do for i = 1, 9999 do i = i + 1 end end\n",
}


@pytest.mark.parametrize(
    "interpreter, script", [("/usr/bin/python3", "spin.py"), ("lua5.4", "spin.lua")]
)
def test_the_stubs_time_comes_out_of_mode_mixed_and_the_samples_stay(sh, interpreter, script):
    host = "python" if script.endswith(".py") else "lua/5.4"
    if platform.machine() != "x86_64" or not any((sh.build / "hosts" / host).glob("*.so")):
        pytest.skip("there are no stubs for this host")
    sh.write(script, SPINNERS[script])
    options = ["--method", "wrapper", "-m", "mixed", "-o", "mixed"]
    summary = sh.run("opscope", "run", *options, interpreter, script).stderr
    assert "of overhead taken out" in " ".join(summary.split())
    compensated, raw = sh.report("mixed"), sh.report("--raw", "mixed")
    assert (compensated["compensated"], raw["compensated"]) == (True, False)
    assert raw["total_ns"] - compensated["total_ns"] == raw["overhead_ns"] > 0
    assert (compensated["ops"], compensated["samples"]) == (raw["ops"], raw["samples"])
    assert sum(site["self_ns"] for site in compensated["sites"]) == compensated["total_ns"]
    sampled = [sum(site["self_ns"] > 0 for site in each["sites"]) for each in (compensated, raw)]
    assert sampled[0] == sampled[1]
