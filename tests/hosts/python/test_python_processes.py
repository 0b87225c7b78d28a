"""No ending, fork, thread or size loses a count or counts it twice."""

import signal

import pytest

WITH_CALLS = ["timed", "count", "calls"]

ENDINGS = {
    "sys.exit(4)": (4, True),
    "raise KeyError": (1, True),
    "os.kill(os.getpid(), signal.SIGINT); time.sleep(9)": (-signal.SIGINT, True),
    "ctypes.CDLL(None).exit(5)": (5, True),
    "os._exit(6)": (6, True),
    "os.execv('/bin/true', ['true'])": (0, True),
    "os.kill(os.getpid(), signal.SIGTERM); time.sleep(9)": (-signal.SIGTERM, False),
    "os.kill(os.getpid(), signal.SIGKILL)": (-signal.SIGKILL, False),
    "os.abort()": (-signal.SIGABRT, False),
}


@pytest.mark.parametrize("form", ["count totals", "timed trace", "timed pprof"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_ending_keeps_the_counts(python, ending, form):
    status, complete = ENDINGS[ending]
    program = python.script(
        f"""
        import {"ctypes, " if "ctypes" in ending else ""}os, _signal as signal, sys, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def step(): pass
        def leave():
            x = 1  # @last
            {ending}
        for _ in range(500):
            step()
        leave()
        """
    )
    mode, format = form.split()
    profile = python.profile(program, mode=mode, flags=["-f", format], status=status)
    assert (profile.calls("step"), profile.calls("leave")) == (500, 1)
    assert profile.line(program, "last")["hits"] == 1
    assert format == "pprof" or profile["complete"] == complete


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_a_hard_exit_leaves_its_caller_open(python, mode):
    profile = python.profile(python.case("hard_exit.py"), mode=mode, status=7)
    assert (profile.calls("step"), profile.calls("leave")) == (500, 1)


def test_exit_handlers_and_finalizers_are_recorded(python):
    program = python.script(
        """
        import atexit
        @atexit.register
        def handler(): pass
        class Last:
            def __del__(self): pass
        last = Last()
        """
    )
    profile = python.profile(program)
    assert (profile.calls("handler"), profile.calls("Last.__del__")) == (1, 1)


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_a_forked_child_has_its_own_file_and_nothing_counts_twice(python, mode):
    program = python.script(
        """
        import os
        def before(): pass
        def child(): pass
        def parent(): pass
        before()
        if os.fork() == 0:
            child(), child()
            os._exit(0)
        os.wait()
        parent()
        """
    )
    python.profile(program, mode=mode)
    files = [python.read(file) for file in python.files()]
    calls = [[file.calls(name) for name in ("before", "child", "parent")] for file in files]
    assert calls == [[1, 0, 1], [0, 2, 0]]


def test_the_sampler_draws_no_warning_from_fork_and_goes_on_in_both_processes(python):
    program = python.script(
        """
        import os, time
        os.register_at_fork(after_in_parent=lambda: [abs(i) for i in range(9)])
        def child(): time.sleep(0.2)
        def parent(): time.sleep(0.2)
        for last in [False] * 30 + [True]:
            if os.fork() == 0:
                last and child()
                os._exit(0)
            os.wait()
        parent()
        """
    )
    profile = python.profile("-Walways", program, mode="sample")
    assert profile.process.stderr == ""
    assert profile.function("child")["self_ns"] > 0.1e9
    assert profile.function("parent")["self_ns"] > 0.1e9


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_workers_are_counted(python, method):
    program = python.script(
        f"""
        import multiprocessing
        def work(x): return x * x
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(sum(pool.map(work, range(100))))
        """
    )
    profile = python.profile(program)
    assert (profile.process.stdout, profile.calls("work")) == ("328350\n", 100)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("way", ["module", "module-to-file", "isolated"])
def test_workers_that_the_environment_does_not_reach_are_counted(python, way, method):
    program = python.script(
        f"""
        import multiprocessing, os
        def work(x): return x * x
        def inputs(): return range(12)
        if __name__ == "__main__":
            os.mkdir("elsewhere"), os.chdir("elsewhere")
            pool = multiprocessing.get_context("{method}").Pool(2)
            print(sum(pool.map(work, inputs(), 1)))
            pool.close(), pool.join()
        """
    )
    env = {**python.direct, "OPSCOPE_MODE": "calls"}
    if way == "isolated":
        done = python.profile("-I", program).process
    elif way == "module":
        done = python.run("-m", "opscope", program, env=env)
    else:
        done = python.run("-m", "opscope", program, env={**env, "OPSCOPE_OUTPUT": "out"})
    assert (done.stdout, done.stderr) == ("506\n", "")
    newest = python.read()
    assert (newest.calls("work"), newest.calls("inputs")) == (12, 1)


def test_python_m_opscope_leaves_other_executed_programs_alone(python):
    child = "import sys; print('_opscope' in sys.modules)"
    program = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert python.run("-m", "opscope", "-c", program, env=python.direct).stdout == "False\n"


def test_only_children_that_run_python_leave_files(python):
    program = python.script(
        """
        import subprocess, sys
        subprocess.run(["true"])
        subprocess.run([sys.executable, "-c", "def child(): pass\\nchild()"])
        """
    )
    assert python.profile(program).calls("child") == 1
    assert len(python.files()) == 2
    assert python.profile(program, flags=["--no-children"]).calls("child") == 0
    assert len(python.files()) == 1


THREADS = """
    import _thread, sys, threading, time
    sys.setswitchinterval(1e-5)
    def step():
        return 1  # @step
    def work(n):
        for _ in range(n):
            step()
    def linger(done):
        work(7)
        done.release()
        time.sleep(60)
    threads = [threading.Thread(target=work, args=[1000 * i], name=f"w{i}") for i in (1, 2, 3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    done = threading.Semaphore(0)
    _thread.start_new_thread(linger, (done,))
    done.acquire()
"""


@pytest.mark.parametrize("form", ["count totals", "calls totals", "timed trace", "timed pprof"])
def test_threads_are_counted_exactly_and_apart(python, form):
    mode, format = form.split()
    program = python.script(THREADS)
    profile = python.profile(program, mode=mode, flags=["-f", format])
    assert profile.calls("step") == 6007
    assert profile.callers("step") == {"work"}
    assert mode == "calls" or profile.line(program, "step")["hits"] == 6007
    assert len(profile["threads"]) == 5
    if format != "pprof":
        assert {"MainThread", "w1", "w2", "w3"} < {each["name"] for each in profile["threads"]}


@pytest.mark.parametrize("form", ["count totals", "timed trace", "timed pprof"])
def test_a_child_does_not_write_what_its_parents_threads_had_buffered(python, form):
    mode, format = form.split()
    program = python.script(THREADS + "    import os\n    os.wait() if os.fork() else work(3)\n")
    assert python.profile(program, mode=mode, flags=["-f", format]).calls("step") == 6010


def test_a_subinterpreter_runs_unrecorded(python):
    module = "_interpreters" if python.minor >= 13 else "_xxsubinterpreters"
    program = python.script(
        f"""
        import {module} as interpreters
        def after(): pass
        other = interpreters.create()
        interpreters.run_string(other, "def inside(): print('ok', flush=True)\\ninside()")
        interpreters.destroy(other)
        after()
        """
    )
    profile = python.profile(program)
    assert (profile.process.stdout, profile.process.stderr) == ("ok\n", "")
    assert (profile.calls("inside"), profile.calls("after")) == (0, 1)


@pytest.mark.parametrize("mode", [*WITH_CALLS, "sample"])
def test_deep_recursion_takes_no_c_stack(python, mode):
    program = python.script(
        """
        import sys, threading, time
        sys.setrecursionlimit(300_000)
        def down(n):
            return down(n - 1) if n else time.sleep(0.1)
        threading.Thread().start()
        down(200_000)
        """
    )
    down = python.profile(program, mode=mode).function("down")
    assert down["self_ns"] > 0 if mode == "sample" else down["calls"] == 200_001


@pytest.mark.unsanitized
def test_memory_stays_flat_however_much_text_is_executed(python):
    program = python.script(
        """
        def resident():
            with open("/proc/self/statm") as status:
                return int(status.read().split()[1]) * 4096
        def run(numbers):
            for i in numbers:
                exec(f"x = {i}")
            return resident()
        before = run(range(5000))
        print(run(range(5000, 50_000)) - before)
        """
    )
    profile = python.profile(program)
    assert int(profile.process.stdout) < 1 << 20
    assert profile.calls("<module>") == 50_001
