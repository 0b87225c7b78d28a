"""`opscope attach` on a process that opscope did not start."""

import os
import shutil
import signal
import socket
import sys
import time
import urllib.request
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
HOSTS = ["perl", "python", "newest python"]


def callers_of(report, name):
    names = [each["name"].split("::")[-1] for each in report["functions"]]
    calls = [call for call in report["calls"] if call["caller"] is not None]
    return {names[call["caller"]] for call in calls if names[call["callee"]] == name}


def places_in(report, name):
    """The line and op of each site, by its offset."""
    return {
        site["offset"]: (site["line"], site["op"])
        for site in report["sites"]
        if report["functions"][site["function"]]["name"].endswith(name)
    }


@pytest.mark.parametrize("host", HOSTS)
def test_samples_have_functions_natives_and_waits(live, host):
    window = live.sample(live.program(host, "busy"), 1.5)

    assert (window["mode"], window["method"], window["ops"]) == ("sample", "remote", None)
    assert window["discarded_stacks"] is not None
    assert callers_of(window, "squeeze") == callers_of(window, "rest") == {"work"}
    assert "work" in callers_of(window, "größe")
    natives = {each["name"]: each for each in window["natives"]}
    native = natives["Digest::SHA::sha512_hex" if host == "perl" else "zlib.compress"]
    assert native["calls"] is None
    assert native["self_ns"] > live.figure(window, "squeeze", "self_ns") / 2
    assert live.figure(window, "größe", "cpu_ns") > live.figure(window, "größe", "self_ns") / 2
    assert live.figure(window, "rest", "cpu_ns") < live.figure(window, "rest", "self_ns")
    assert "total +=" in live.sh.run("opscope", "annotate", "window").stdout


@pytest.mark.parametrize("host", HOSTS)
def test_a_sampled_op_is_the_one_that_a_recorder_sees_there(live, host):
    outside = places_in(live.sample(live.program(host, "busy")), "größe")
    inside = places_in(live.sample(live.program(host, "busy", under="")), "größe")
    assert len(outside) >= 3
    assert outside.items() <= inside.items()


@pytest.mark.parametrize("host", ["python", "newest python"])
def test_threads_have_their_names_and_callbacks_lie_under_their_natives(live, host):
    window = live.sample(live.program(host, "busy"), 1)
    assert {thread["name"] for thread in window["threads"]} == {"MainThread", "idler"}
    callers = live.sh.run("opscope", "report", "--function", "key", "window").stdout
    assert "sorted" in callers


@pytest.mark.parametrize("host", HOSTS)
def test_the_process_is_only_read(live, host):
    busy = live.program(host, "busy")
    trace = [
        "strace",
        "-f",
        "-o",
        "calls",
        "-e",
        "ptrace,process_vm_writev,process_vm_readv,kill,tgkill,pwrite64,openat",
    ]
    live.sh.run(
        *trace,
        "opscope",
        "attach",
        "--duration",
        0.2,
        "-o",
        "window",
        busy.pid,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
    )
    calls = (live.sh.folder / "calls").read_text()
    assert "process_vm_readv(" in calls
    assert not [name for name in ("ptrace(", "process_vm_writev(", "kill(") if name in calls]
    assert not [line for line in calls.splitlines() if '/mem"' in line and "O_RDONLY" not in line]


@pytest.mark.parametrize("host", HOSTS)
def test_sampling_goes_on_across_an_exec_and_ends_with_the_process(live, host):
    server = live.program(host, "server")
    attach = live.attach(server)
    live.ask(server, "fork")
    live.ask(server, "exec")
    live.ask(server, 10_000_000)
    server.stdin.close()
    assert live.figure(live.finish(attach, by=None), "handle", "inclusive_ns") > 0
    assert (server.wait(), server.stderr.read()) == (0, "")


def test_a_source_that_has_changed_since_the_start_is_not_shown(live):
    script = live.sh.write("edited.pl", '$| = 1; print "ready\\n"; sleep 1000;')
    process = live.start("perl", script)
    process.stdout.readline()

    def edit_and_look():
        script.write_text("something else")
        return live.sh.run("opscope", "stack", process.pid)

    live.eventually(lambda: "changed after the program started" in edit_and_look().stderr)
    assert "something else" not in edit_and_look().stdout


def test_a_link_in_the_name_of_a_source_does_not_lead_to_our_own_files(live):
    ours = live.sh.write("ours", "#!/bin/sh something else")
    script = live.sh.write("its.pl", '$| = 1; print "ready\\n"; sleep 1000;')
    with script.open() as its_input, ours.open() as our_input:
        process = live.start(live.interpreter("perl")[0], "/dev/stdin", stdin=its_input)
        process.stdout.readline()
        text = live.sh.run("opscope", "stack", process.pid, stdin=our_input).stdout
    assert "/dev/stdin:1" in text and "something else" not in text


def test_a_child_that_is_found_between_vfork_and_exec_is_sampled_afterwards(live):
    os.mkfifo(live.sh.folder / "gate")
    code = """import os, sys
held_at_gate = [(os.POSIX_SPAWN_OPEN, 0, "gate", os.O_RDONLY, 0)]
os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=held_at_gate)
os.wait()"""
    python, perl = (live.interpreter(host)[0] for host in ("python", "perl"))
    parent = live.start(python, "-c", code, perl, PROGRAMS / "busy.pl")
    live.eventually(lambda: "\nprocess " in live.stack(parent))
    top = live.top(parent)
    (live.sh.folder / "gate").write_text("")
    live.read_until(top, "main::")


def start_parent_of(live, count, *command):
    """A Perl with so many children. They share its input, and end when that is closed."""
    code = "$| = 1; fork or exec @ARGV[1 .. $#ARGV] for 1 .. $ARGV[0]; 1 while wait > 0; sleep"
    parent = live.start(live.interpreter("perl")[0], "-e", code, count, *command)
    assert [parent.stdout.readline() for _ in range(count)] == ["ready\n"] * count
    return parent


def test_the_descriptors_of_processes_that_have_ended_are_closed(live):
    parent = start_parent_of(live, 5, "perl", PROGRAMS / "server.pl")
    attach = live.attach(parent)

    def files_of_samples():
        find = ["find", f"/proc/{attach.pid}/fd", "-lname", "*opscope-samples*"]
        inodes = live.sh.run(*find, "-exec", "stat", "-Lc%i", "{}", "+", status=None).stdout
        return set(inodes.split())

    assert len(files_of_samples()) == 6
    parent.stdin.close()
    live.eventually(lambda: len(files_of_samples()) == 1)
    assert live.figure(live.finish(attach), "serve", "self_ns") > 0


def test_processes_that_are_too_many_to_name_are_still_said_to_be_left_out(live):
    parent = start_parent_of(live, 12, live.interpreter("lua5.4")[0], PROGRAMS / "server.lua")
    top = live.top(parent)
    live.read_until(top, "runs Lua")
    parent.stdin.close()
    live.read_until(top, "left out: further processes")


def test_a_gap_in_the_samples_is_pointed_out(live):
    top = live.top(live.program("perl", "busy"))
    top.send_signal(signal.SIGSTOP)
    os.waitpid(top.pid, os.WUNTRACED)
    time.sleep(0.6)  # A shorter gap goes to the next sample.
    top.send_signal(signal.SIGCONT)
    live.read_until(top, "some time is missing")


def test_the_profile_can_go_into_a_fifo(live):
    busy = live.program("perl", "busy")
    os.mkfifo(live.sh.folder / "fifo")
    reader = live.start("cp", "fifo", "window")
    live.sh.run("opscope", "attach", "--duration", 0.5, "-o", "fifo", busy.pid)
    assert reader.wait() == 0
    assert live.sh.report("window")["method"] == "remote"


def test_a_wait_for_the_reader_of_a_fifo_can_be_ended(live):
    busy = live.program("perl", "busy")
    os.mkfifo(live.sh.folder / "fifo")
    attach = live.start("opscope", "attach", "--duration", 0.5, "-o", "fifo", busy.pid)
    assert "sampling" in attach.stderr.readline()
    live.eventually(lambda: os.listdir(f"/proc/{attach.pid}/task") == [str(attach.pid)])
    # The recording is over. A signal that comes before the wait begins is dropped.
    assert live.eventually(lambda: attach.terminate() or attach.poll()) == -signal.SIGTERM


@pytest.mark.parametrize(
    "under", [[], ["opscope", "run", "-o", "whole", "--paused"]], ids=["outside", "paused"]
)
@pytest.mark.parametrize("server", ["gunicorn", "starman"])
def test_the_workers_of_a_prefork_server_are_covered(live, server, under):
    live.interpreter("python" if server == "gunicorn" else "perl")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "127.0.0.1:%d" % free.getsockname()[1]
    options = {
        "gunicorn": ["-w", 2, "-b", address, "--pythonpath", PROGRAMS, "site_app:app"],
        "starman": ["--workers", 2, "--listen", address, PROGRAMS / "site_app.psgi"],
    }
    master = live.start(
        *under, f"/usr/bin/{server}", *options[server], env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get():
        try:
            return opener.open(f"http://{address}/").read()
        except OSError:
            return None

    page = live.eventually(get)
    live.eventually(lambda: live.stack(master).count("\nprocess ") == 2)
    attach = live.attach(master)
    assert [get() for _ in range(40)] == [page] * 40
    window = live.finish(attach)
    assert live.figure(window, "render", "inclusive_ns") > 0
    assert not under or live.figure(window, "render") == 40
    assert get() == page


@pytest.mark.parametrize("command", ["attach", "top", "stack"])
def test_what_cannot_be_read_is_told_how_to_start(live, command):
    lua = live.program("lua5.4", "server")
    said = live.sh.run("opscope", command, lua.pid, status=1).stderr
    assert "runs Lua" in said and f"opscope run --paused lua5.4 {PROGRAMS}/server.lua" in said

    said = live.sh.run("opscope", command, live.start("sleep", 100).pid, status=1).stderr
    assert "(sleep) has no interpreter" in said and "opscope run --paused sleep 100" in said

    said = live.sh.run("opscope", command, live.start("sh", "-c", "read it").pid, status=1).stderr
    assert "opscope run --paused sh -c 'read it'\n" in said


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["attach"], 2, "the id of one process"),
        (["stack", "gunicorn"], 2, "'gunicorn' is not a process id"),
        (["top", "1", "2"], 2, "the id of one process"),
        (["attach", "--duration", "0", "1"], 2, "--duration takes a number of seconds"),
        (["attach", "-o", "no/such/folder", "1"], 1, "no/such/folder"),
        (["stack", "2147483647"], 1, "there is no process 2147483647"),
    ],
)
def test_bad_arguments_are_named(sh, words, status, message):
    assert message in sh.run("opscope", *words, status=status).stderr


@pytest.mark.unsanitized
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("under", [None, "--paused"])
def test_another_user_may_neither_read_a_process_nor_start_its_recording(live, under):
    server = live.program("perl", "server", under=under)
    with open(shutil.which("opscope", path=live.sh.env["PATH"])) as command:
        as_nobody = (
            "import os, sys; os.setuid(65534); os.execve(%d, sys.argv, {})" % command.fileno()
        )
        for words in (["attach", "-o", "/dev/null"], ["stack"]):
            done = live.sh.run(
                sys.executable,
                "-c",
                as_nobody,
                *words,
                server.pid,
                status=1,
                pass_fds=[command.fileno()],
            )
            assert "belongs to another user, root" in done.stderr and "sudo" in done.stderr
