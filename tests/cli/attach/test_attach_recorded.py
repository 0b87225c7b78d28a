"""`opscope attach` on a process that runs under `opscope run`."""

import signal
import sys
from pathlib import Path

import pytest

HOSTS = ["perl", "lua5.5", "lua5.4", "lua5.3", "lua5.1", "python", "newest python", "parrot"]
FORKING_HOSTS = ["perl", "python", "newest python"]
BOTH_WAYS = pytest.mark.parametrize("flags", ["", "--paused"])


def steps_of_whole_run(live, server):
    server.stdin.close()
    assert server.wait() == 0
    return live.figure(live.sh.report(*sorted(live.sh.folder.glob("whole*"))), "step")


@BOTH_WAYS
@pytest.mark.parametrize("host", HOSTS)
def test_a_window_has_the_exact_counts_of_its_own_time(live, host, flags):
    server = live.program(host, "server", under=flags)
    windows = []
    for count in (300, 41):
        live.ask(server, 1000)
        attach = live.attach(server)
        live.ask(server, count)
        live.ask(server, count)
        windows.append(live.finish(attach))
    live.ask(server, 1000)

    assert [live.figure(each, "step") for each in windows] == [600, 82]
    assert [live.figure(each, "handle") for each in windows] == [2, 2]
    ops_of_step = [live.figure(each, "step", "ops") for each in windows]
    assert ops_of_step[0] * 82 == ops_of_step[1] * 600 > 0
    assert "Next: opscope report window" in windows[1]["stderr"]
    assert steps_of_whole_run(live, server) == (682 if flags else 3682)


@pytest.mark.parametrize("mode", ["count", "timed", "calls"])
@pytest.mark.parametrize("host", ["perl", "lua5.4", "python"])
def test_a_window_is_in_the_mode_of_the_run(live, host, mode):
    server = live.program(host, "server", under=f"--paused -m {mode}")
    attach = live.attach(server)
    live.ask(server, 25)
    window = live.finish(attach)
    assert (window["mode"], live.figure(window, "step")) == (mode, 25)


@pytest.mark.parametrize("host", HOSTS)
def test_a_killed_attach_does_not_leave_the_run_recording(live, host):
    server = live.program(host, "server", under="--paused")
    attach = live.attach(server)
    live.ask(server, 7)
    attach.kill()

    def is_paused():
        before = live.figure(live.sh.report("whole"), "step")
        live.ask(server, 5)
        return live.figure(live.sh.report("whole"), "step") == before >= 7

    live.eventually(is_paused)


@pytest.mark.parametrize("host", HOSTS)
def test_two_who_attach_each_get_their_own_window(live, host):
    server = live.program(host, "server", under="--paused")
    first = live.attach(server, "first")
    live.ask(server, 1)
    second = live.attach(server, "second")
    live.ask(server, 20)
    assert live.figure(live.finish(first, signal.SIGTERM), "step") == 21
    live.ask(server, 300)
    assert live.figure(live.finish(second, signal.SIGHUP), "step") == 320
    live.ask(server, 4000)
    assert steps_of_whole_run(live, server) == 321


@BOTH_WAYS
@pytest.mark.parametrize("host", HOSTS)
def test_the_end_of_the_process_ends_the_window(live, host, flags):
    server = live.program(host, "server", under=flags)
    attach = live.attach(server)
    live.ask(server, 12)
    server.stdin.close()
    assert live.figure(live.finish(attach, by=None), "step") == 12
    assert (server.wait(), server.stderr.read()) == (0, "")


@BOTH_WAYS
@pytest.mark.parametrize("host", FORKING_HOSTS)
def test_children_that_live_for_a_moment_are_in_the_window(live, host, flags):
    server = live.program(host, "server", under=flags)
    live.ask(server, "fork")
    attach = live.attach(server)
    for _ in range(3):
        live.ask(server, "fork")
    assert live.figure(live.finish(attach), "step") == 210


@pytest.mark.parametrize("host", FORKING_HOSTS)
def test_a_window_goes_on_across_an_exec(live, host):
    server = live.program(host, "server", under="")
    attach = live.attach(server)
    live.ask(server, 3)
    live.ask(server, "exec")
    live.ask(server, 50)
    assert live.figure(live.finish(attach), "step") == 53


@BOTH_WAYS
def test_an_embedded_vm_can_be_attached(live, flags):
    stackvm = live.sh.build / "examples/stackvm"
    text = (live.sh.root / "examples/squares.stack").read_text().replace("push 15", "push 60")
    program = live.sh.write("endless.stack", text)
    run = live.start("opscope", "run", "-o", "whole", *flags.split(), stackvm, program)
    window = live.sample(run)
    assert live.figure(window, "fib") > 1000
    assert "  fib  " in live.stack(run, until="  fib  ")


def test_a_stopped_attach_says_that_the_run_did_not_record_meanwhile(live):
    server = live.program("perl", "server", under="--paused")
    attach = live.attach(server)
    live.ask(server, 1)
    attach.send_signal(signal.SIGSTOP)

    def counts():
        before = live.figure(live.sh.report("whole"), "step")
        live.ask(server, 1)
        return live.figure(live.sh.report("whole"), "step") > before

    live.eventually(lambda: not counts())
    attach.send_signal(signal.SIGCONT)
    live.eventually(counts)
    assert "did not record meanwhile" in live.finish(attach)["stderr"]


def test_a_paused_run_opens_no_socket(live):
    server = live.program("python", "server", under="--paused")
    attach = live.attach(server)
    pid = live.stack(server).split()[1].rstrip(":")
    for each in (pid, attach.pid):
        files = [str(fd.resolve()) for fd in Path(f"/proc/{each}/fd").iterdir()]
        assert files and not [name for name in files if "socket:" in name]


def test_the_profile_of_the_run_is_not_overwritten(live):
    server = live.program("perl", "server", under="")
    said = live.sh.run("opscope", "attach", "-o", "whole", server.pid, status=1).stderr
    assert "a run that is still going" in said


def test_a_run_that_streams_is_told_how_to_be_attached(live):
    server = live.program("lua5.4", "server", under="-f pprof")
    assert "does not record totals" in live.sh.run("opscope", "attach", server.pid, status=1).stderr


def test_a_run_of_another_version_is_refused_though_a_child_has_no_recorder_yet(live):
    code = """import mmap, os, struct, subprocess
file = os.memfd_create("opscope-attach")
os.write(file, struct.pack("II", 1_000_000, os.getpid()))
page = mmap.mmap(file, 8, mmap.MAP_PRIVATE)
child = subprocess.Popen(["sleep", "1000"], env={**os.environ, "OPSCOPE_RUN": "1:1"})
print("ready", flush=True)
child.wait()"""
    process = live.start(sys.executable, "-c", code)
    process.stdout.readline()
    assert "another version" in live.sh.run("opscope", "attach", process.pid, status=1).stderr
