"""Time lands on the right line and function. A sleep is a floor that no load can lower."""

import os

import pytest

SECOND = 1e9
WITH_LINES = ["timed", "sample", "mixed"]


def seconds(figures, key="self_ns"):
    return figures[key] / SECOND


@pytest.mark.parametrize("mode", WITH_LINES)
def test_a_sleep_is_charged_to_its_own_line(python, mode):
    program = python.case("sleep_line.py")
    profile = python.profile(program, mode=mode)
    assert profile.process.stdout.startswith("2\n")
    time = {
        mark: seconds(profile.line(program, mark)) for mark in ("long", "short", "next", "last")
    }
    assert time["long"] > 0.2 and time["short"] > 0.04
    assert time["next"] + time["last"] < time["short"]
    if mode != "sample":
        assert [profile.line(program, mark)["hits"] for mark in time] == [1] * 4


@pytest.mark.parametrize("mode", WITH_LINES)
def test_a_thread_that_is_still_asleep_at_exit_keeps_the_time_of_its_sleep(python, mode):
    program = python.script(
        """
        import threading, time
        def nap():
            ready.set()
            time.sleep(100)
        ready = threading.Event()
        threading.Thread(target=nap, daemon=True).start()
        ready.wait()
        time.sleep(0.3)
        """
    )
    assert seconds(python.profile(program, mode=mode).function("nap"), "inclusive_ns") > 0.2


@pytest.mark.parametrize("mode", WITH_LINES)
def test_a_sleep_takes_no_time_on_the_cpu_clock(python, mode):
    program = python.script(
        """
        import time
        time.sleep(0.3)  # @asleep
        while time.process_time() < 0.3: pass  # @awake
        """
    )
    profile = python.profile(program, mode=mode, flags=["--clock", "cpu"])
    assert seconds(profile.line(program, "asleep")) < seconds(profile.line(program, "awake")) / 2


@pytest.mark.parametrize("mode", [*WITH_LINES, "calls"])
def test_recursion_counts_once_in_inclusive_time(python, mode):
    profile = python.profile(python.case("recursion.py"), mode=mode)
    down, ping, pong = (profile.function(name) for name in ("down", "ping", "pong"))
    assert seconds(down, "inclusive_ns") > 0.12 and seconds(ping, "inclusive_ns") > 0.05
    assert pong["inclusive_ns"] <= ping["inclusive_ns"]
    assert down["inclusive_ns"] + ping["inclusive_ns"] <= profile["total_ns"]
    if mode != "sample":
        assert [each["calls"] for each in (down, ping, pong)] == [21, 5, 5]


@pytest.mark.parametrize("mode", [*WITH_LINES, "calls"])
def test_a_suspended_coroutine_accrues_nothing(python, mode):
    program = python.case("async.py")
    profile = python.profile(program, mode=mode)
    job = profile.function("job")
    select = profile.function("EpollSelector.select")
    assert seconds(job, "inclusive_ns") > 0.06 and seconds(select) > 0.05
    loop = profile.function("BaseEventLoop._run_once")
    assert job["inclusive_ns"] + select["self_ns"] <= loop["inclusive_ns"]
    if mode != "sample":
        assert job["calls"] == 2
    if mode == "timed":
        assert profile.line(program, "work")["hits"] == 6


def test_time_between_callbacks_stays_with_the_calling_op(python):
    program = python.script(
        """
        import time
        def pause(x): return 0.05
        list(map(time.sleep, map(pause, range(4))))  # @caller
        """
    )
    profile = python.profile(program, mode="timed")
    assert seconds(profile.line(program, "caller")) > 0.19


@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_samples_reach_every_thread_and_functions_that_call_nothing(python, clock):
    program = python.script(
        """
        import threading, time
        def leaf(x):
            return x * x  # @leaf
        def generate(x):
            while True:
                yield x * x  # @generator
        def spin():
            big, squares = 7 ** 5000, generate(7 ** 5000)
            while time.thread_time() < 0.4:
                leaf(big), next(squares)
        worker = threading.Thread(target=spin, name="spinner")
        worker.start()
        worker.join()
        """
    )
    profile = python.profile(program, mode="sample", flags=["--clock", clock])
    spin = seconds(profile.function("spin"), "inclusive_ns")
    assert spin > 0.25
    for mark in ("leaf", "generator"):
        assert seconds(profile.line(program, mark)) > spin / 10
    assert max(profile.sites("leaf"), key=seconds)["op"] == "BINARY_OP"
    assert profile.callers("leaf") == profile.callers("generate") == {"spin"}
    assert "spinner" in [thread["name"] for thread in profile["threads"]]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
def test_the_sampler_follows_the_running_thread_to_its_core(python):
    program = python.script(
        """
        import os, time
        (sampler,) = {int(name) for name in os.listdir("/proc/self/task")} - {os.getpid()}
        deadline = time.monotonic() + 30
        for core in sorted(os.sched_getaffinity(os.getppid()))[:2]:
            os.sched_setaffinity(0, {core})
            while os.sched_getaffinity(sampler) != {core}:
                sum(range(100_000))
                assert time.monotonic() < deadline
        """
    )
    assert python.profile(program, mode="sample").process.stderr == ""


def test_the_sampler_survives_code_frames_and_threads_that_come_and_go(python):
    program = python.script(
        """
        import sys, threading, time
        sys.setrecursionlimit(100_000)
        def down(n):
            return down(n - 1) if n else sum(x for x in range(20))
        def churn():
            for i in range(40):
                exec(f"def f(): return [down({i * i * 5})]\\nf()", {"down": down})
        while time.process_time() < 1:
            threads = [threading.Thread(target=churn) for _ in range(3)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        print("ok")
        """
    )
    profile = python.profile(program, mode="sample", flags=["--rate", "20000"])
    assert profile.process.stdout == "ok\n"
    assert profile.function("down")["samples"] > 0
