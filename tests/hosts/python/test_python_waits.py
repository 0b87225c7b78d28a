"""Running time, waits for the GIL and garbage collection, beside what Python itself measures."""

import os
import re

import pytest


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_threads_that_share_the_gil_run_only_as_long_as_their_cpu_clocks_say(each_python, mode):
    program = each_python.script(
        """
        import threading, time
        used = []
        def spin():
            while time.thread_time() < 0.25:
                for _ in range(10000): pass
            used.append(time.thread_time())
        threads = [threading.Thread(target=spin) for _ in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        print(sum(used))
        """
    )
    profile = each_python.profile(program, mode=mode)
    spin = profile.function("spin")
    assert spin["cpu_ns"] / 1e9 == pytest.approx(float(profile.process.stdout), rel=0.4)
    assert spin["wait_ns"] > spin["cpu_ns"]
    assert profile["elapsed_ns"] < profile["total_ns"] / 2


@pytest.mark.unsanitized
@pytest.mark.skipif(
    [*map(int, re.findall(r"\d+", os.uname().release)[:2])] < [6, 12],
    reason="the sampler cannot preempt a short burst of work on its own core",
)
@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_short_bursts_of_work_are_seen_on_the_samplers_own_core(each_python, mode):
    program = each_python.script(
        """
        import time
        def work():
            end = time.thread_time() + 0.0003
            while time.thread_time() < end: sum(range(200))
        for _ in range(1000): work(); time.sleep(0.0003)
        """
    )
    one_core = {min(os.sched_getaffinity(0))}
    profile = each_python.profile(
        program, mode=mode, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    assert profile.function("work")["cpu_ns"] == pytest.approx(0.3e9, rel=0.5)


@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_collections_are_charged_to_the_lines_and_the_thread_that_ran_them(each_python, mode):
    program = each_python.script(
        """
        import gc, hashlib, threading, time
        def bystander(data=bytes(2**22)):
            while not done: hashlib.sha256(data)
        def note(phase, info):
            global spent
            spent += time.thread_time() * (1 if phase == "stop" else -1)
        gc.disable()
        done, spent, kept = False, 0, [[n] for n in range(300000)]
        gc.callbacks.append(note)
        threading.Thread(target=bystander).start()
        while spent < 0.4:
            gc.collect()  # @collects
            sum(range(100000))  # @innocent
        done = True
        print(spent)
        """
    )
    profile = each_python.profile(program, mode=mode)
    assert profile["gc_ns"] / 1e9 == pytest.approx(float(profile.process.stdout), rel=0.4)
    assert profile.line(program, "collects")["gc_ns"] > 0.9 * profile["gc_ns"]
    assert profile.function("bystander")["gc_ns"] < 0.05 * profile["gc_ns"]
    header = each_python.sh.run("opscope", "report", "out").stdout
    assert "of the running time in garbage collection" in header and "in gc" in header


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can join groups")
def test_the_peak_memory_is_known_for_a_user_in_many_groups(each_python):
    script = each_python.script("import os; os.setgroups(range(100000, 102000))")
    assert each_python.profile(script, mode=None)["peak_memory_bytes"] > 1e6


def test_the_peak_memory_is_the_programs_and_not_that_of_what_started_it(each_python):
    each_python.script("data = bytearray(b'x') * 100_000_000; del data", "big.py")
    each_python.script("pass", "small.py")
    starter = each_python.script(
        """
        import subprocess, sys
        data = bytearray(b"x") * 400_000_000
        for name in ("big", "small"):
            subprocess.run([sys.executable, "-m", "opscope", name + ".py"], check=True,
                           env={**__import__("os").environ, "OPSCOPE_OUTPUT": name})
        """
    )
    each_python.run(starter, env={**each_python.direct, "OPSCOPE_FORMAT": "totals"})
    big, small = (each_python.read(name)["peak_memory_bytes"] for name in ("big", "small"))
    assert small < 300e6 and big - small == pytest.approx(100e6, rel=0.2)
