"""A run is whole if each of its processes ended as the program meant, and says so if not."""

import os
import signal

import pytest

FORKS = {
    "perl": """sub step { 1 }
        if (!fork) { step() for 1 .. 20; require POSIX; %s } wait;""",
    "lua5.3": """local unistd = require "posix.unistd"
        local function step() end
        if unistd.fork() == 0 then for _ = 1, 20 do step() end %s end
        require("posix.sys.wait").wait()""",
    "python3": "import os\ndef step(): pass\n"
    "if os.fork() == 0: [step() for _ in range(20)]; %s\nos.wait()",
}
ORDERLY_ENDS = [
    ("perl", "POSIX::_exit(0)"),
    ("perl", "exec 'true'"),
    ("perl", "exec 'true;'"),  # By way of the shell.
    ("lua5.3", "unistd._exit(0)"),
    ("lua5.3", "unistd.execp('true', {})"),
    ("python3", "os._exit(0)"),
    ("python3", "os.execvp('true', ['true'])"),
    ("python3", "import ctypes; ctypes.CDLL(None)._exit(0)"),
]
FLAGS = ["-m count", "-m timed", "-m calls", "-m sample", "-f trace", "-f pprof"]


def record(sh, flags, *command, **options):
    """Returns the run's stderr and its report."""
    done = sh.run("opscope", "run", "-o", "out", *flags.split(), *command, **options)
    return done.stderr, sh.report(*sorted(sh.folder.glob("out*")))


def calls(report, name):
    return sum(each["calls"] or 0 for each in report["functions"] if each["name"].endswith(name))


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("interpreter, ending", ORDERLY_ENDS)
def test_a_child_that_ends_by_exit_or_exec_is_complete(sh, interpreter, ending, flags):
    stderr, report = record(sh, flags, interpreter, sh.write("main", FORKS[interpreter] % ending))
    assert report["complete"] and "opscope: warning" not in stderr
    assert flags == "-m sample" or calls(report, "step") == 20


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("ending", ["kill KILL => $$", "exec '/'; kill KILL => $$"])
def test_a_child_that_was_killed_is_not(sh, ending, flags):
    assert not record(sh, flags, "perl", "-e", FORKS["perl"] % ending)[1]["complete"]


@pytest.mark.parametrize("flags", ["-m count", "-m timed", "-m calls", "-f trace"])
def test_recording_goes_on_after_an_exec_that_failed(sh, flags):
    program = "sub step { 1 } sub main { step(); exec '/'; print 0 + $!; step() } main()"
    done = sh.run("opscope", "run", "-o", "out", *flags.split(), "perl", "-e", program)
    report = sh.report("out")
    assert done.stdout == sh.run("perl", "-e", program).stdout
    assert (calls(report, "step"), calls(report, "::main"), report["complete"]) == (2, 1, True)


@pytest.mark.parametrize("name, complete", [("TERM", True), ("KILL", False)])
def test_a_worker_that_the_program_terminates_is_complete(sh, name, complete):
    program = f"""pipe my $ready, my $tell; my $pid = fork;
        if (!$pid) {{ close $tell; sleep }} close $tell; <$ready>; kill {name} => $pid; wait"""
    assert record(sh, "-m count", "perl", "-e", program)[1]["complete"] == complete


@pytest.mark.parametrize(
    "command",
    [("sh", "-c", "perl -e 1; kill -9 $$"), ("perl", "-e", "exec 'sh', '-c', 'kill -9 $$'")],
)
def test_a_run_that_was_killed_is_incomplete_though_its_interpreters_were_not(sh, command):
    stderr, report = record(sh, "-m count", *command, status=-signal.SIGKILL)
    assert "the run was killed" in stderr and not report["complete"]


DROPS = """use POSIX (); sub serve { 1 } sub drop { POSIX::setuid(65534) or die }
    %s; for (1 .. 2) { next if fork; %s; serve() for 1 .. 25; exit } 1 while wait > 0"""
DETACH = "POSIX::close($_) for 2 .. 1100; "
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")


@needs_root
@pytest.mark.parametrize(
    "flags, before", [("-m count", DETACH), ("-f trace", ""), ("-f pprof", "")]
)
def test_workers_that_may_not_create_a_file_are_reported(sh, flags, before):
    stderr, report = record(sh, flags, "perl", "-e", DROPS % (before + "drop()", ""))
    said = "a forked worker was lost" if "pprof" in flags else "2 forked workers were lost"
    assert said in stderr and said in sh.run("opscope", "report", "out").stderr
    assert not report["complete"]


@needs_root
def test_workers_that_change_user_after_the_fork_are_recorded(sh):
    _, report = record(sh, "-m count", "perl", "-e", DROPS % ("", DETACH + "drop()"))
    assert (calls(report, "serve"), report["complete"]) == (50, True)


@pytest.mark.parametrize("flags", FLAGS + ["-m mixed"])
@pytest.mark.parametrize(
    "command",
    [
        ("perl", "-e", "require 'syscall.ph'; syscall(&SYS_unshare, 0x10000000) == 0 or die $!"),
        ("python3", "-c", "import ctypes; exit(ctypes.CDLL('libc.so.6').unshare(0x10000000))"),
    ],
    ids=["perl", "python"],
)
def test_a_program_may_enter_a_new_user_namespace(sh, command, flags):
    if sh.run(*command, status=None).returncode != 0:
        pytest.skip("user namespaces are not allowed here")
    assert record(sh, flags, *command)[1]["complete"]


def test_sampling_goes_on_in_the_new_namespace(sh):
    program = """require 'syscall.ph'; syscall(&SYS_unshare, 0x10000000);
        sub after { select undef, undef, undef, 0.2 } after()"""
    functions = record(sh, "-m mixed", "perl", "-e", program)[1]["functions"]
    assert next(each for each in functions if each["name"] == "main::after")["self_ns"] > 0
