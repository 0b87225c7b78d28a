"""Every host names the natives that a program calls, with their calls, callers and time."""

import pytest

# `a` calls a native 200 times and `b` 100 times. Then `nap` sleeps in another for 0.2 s.
PROGRAMS = {
    "perl": """use POSIX (); use Time::HiRes ();
        sub a { POSIX::floor(1.5) } sub b { POSIX::floor(2.5) }
        sub nap { Time::HiRes::sleep(0.2) }
        a(), a(), b() for 1 .. 100; nap();""",
    "lua": """local function a() math.floor(1.5) end local function b() math.floor(2.5) end
        local function nap() os.execute("sleep 0.2") end
        for _ = 1, 100 do a() a() b() end nap()""",
    "python": "import math, time\n"
    "def a(): math.floor(1.5)\n"
    "def b(): math.floor(2.5)\n"
    "def nap(): time.sleep(0.2)\n"
    "for _ in range(100): a(); a(); b()\n"
    "nap()",
    "parrot": """.sub main :main
          null $P0
          $P1 = dlfunc $P0, "toupper", "ii"
          $I0 = 100
        again:
          a($P1)
          a($P1)
          b($P1)
          dec $I0
          if $I0 goto again
          $P2 = dlfunc $P0, "usleep", "ii"
          nap($P2)
        .end
        .sub a
          .param pmc native
          native(97)
        .end
        .sub b
          .param pmc native
          native(98)
        .end
        .sub nap
          .param pmc native
          native(200000)
        .end
        """,
}
NAMES = {
    "perl": ("POSIX::floor", "Time::HiRes::sleep"),
    "lua": ("math.floor", "os.execute"),
    "python": ("math.floor", "time.sleep"),
    "parrot": ("toupper", "usleep"),
}


def short(function):
    return function["name"].split(";")[-1].split("::")[-1]


def record(host, flags):
    host.program.write_text(PROGRAMS[host.name])
    done = host.run(flags)
    report = host.sh.report("out")
    natives = {each["name"]: each for each in report["natives"] or []}
    return done, report, [natives.get(name) for name in NAMES[host.name]]


@pytest.mark.parametrize("mode", ["mixed", "count", "timed", "calls"])
def test_a_native_has_its_calls_callers_and_time(host, mode):
    _, report, (cheap, slow) = record(host, f"-q -m {mode}")
    functions = report["functions"]
    callers = {short(functions[each["function"]]): each["calls"] for each in cheap["callers"]}
    assert (cheap["calls"], callers) == (300, {"a": 200, "b": 100})
    assert slow["calls"] == 1
    assert not {cheap["name"], slow["name"]} & {each["name"] for each in functions}
    if mode != "calls":
        assert sorted(report["sites"][index]["count"] for index in cheap["sites"]) == [100, 200]
    if mode == "count":
        assert slow["self_ns"] is None
    else:
        (nap,) = [each for each in functions if short(each) == "nap"]
        assert nap["self_ns"] >= slow["self_ns"] > 0.15e9


@pytest.mark.parametrize("flags", ["-m sample", "-f trace", "-f pprof"])
def test_natives_that_were_not_seen_are_not_shown_as_none(host, flags):
    _, report, _ = record(host, f"-q {flags}")
    assert report["natives"] is None
    refused = host.sh.run("opscope", "report", "--by", "native", "out", status=1)
    assert "does not name natives" in refused.stderr


@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_a_sleep_is_a_wait_and_the_summary_says_so(host, mode):
    done, report, (_, slow) = record(host, f"-m {mode}")
    (nap,) = [each for each in report["functions"] if short(each) == "nap"]
    assert nap["wait_ns"] > 0.15e9 > 0.05e9 > nap["cpu_ns"]
    assert report["cpu_ns"] + report["wait_ns"] == report["total_ns"]
    assert report["elapsed_ns"] > 0.2e9 and report["peak_memory_bytes"] > 1e6
    assert "mostly waits" in done.stderr and "self wait" in done.stderr
    if mode == "mixed":
        assert slow["wait_ns"] > 0.15e9
        assert done.stderr.index("self wait") < done.stderr.index(f"{slow['name']} [native]")


def test_on_the_cpu_clock_all_time_is_running_and_waits_are_unknown(host):
    _, report, _ = record(host, "-q --clock cpu")
    assert (report["cpu_ns"], report["wait_ns"]) == (report["total_ns"], None)
    refused = host.sh.run("opscope", "report", "--metric", "wait", "out", status=1)
    assert "has no waiting times: record with -m mixed and the wall clock" in refused.stderr
