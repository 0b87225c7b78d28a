"""To signals and to its parent, `opscope run` looks like the program itself."""

import os
import pty
import signal
import subprocess

import pytest

# Reports each signal. Unsafe signals reach their handler at once, so that two are not merged.
LISTENER = """
    use POSIX;
    sub report { syswrite STDOUT, "$_[0]\\n"; _exit(7) if $_[0] eq 'USR2' }
    sigaction($_, POSIX::SigAction->new('main::report', POSIX::SigSet->new(SIGINT, SIGUSR2)))
        for SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2;
    syswrite STDOUT, "ready\\n";
    sleep 1 for 1 .. 60;
"""
SLEEPER = "sub work {} work(); syswrite STDOUT, qq(ready\\n); sleep 60"


@pytest.fixture
def start(sh):
    started = []

    def start(program, prefix=(), **options):
        options.setdefault("start_new_session", True)
        process = subprocess.Popen(
            [
                "env",
                "--default-signal",
                *prefix,
                "opscope",
                "run",
                "-m",
                "count",
                "perl",
                "-e",
                program,
            ],
            cwd=sh.folder,
            env=sh.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        started.append(process)
        assert process.stdout.readline() == "ready\n"
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def further_signals(process):
    """USR2 takes the same way as a signal passed on before it, so it arrives last."""
    process.send_signal(signal.SIGUSR2)
    names = process.stdout.read().split()
    assert (names.pop(), process.wait(60)) == ("USR2", 7)
    return names


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "USR1"])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to us", "to the group"])
def test_a_signal_reaches_the_program_once(start, send, name):
    process = start(LISTENER)
    send(process.pid, signal.Signals["SIG" + name])
    assert process.stdout.readline() == name + "\n"
    assert further_signals(process) == []


def test_ctrl_c_reaches_the_program_once(start):
    keyboard, terminal = pty.openpty()
    process = start(LISTENER, ["setsid", "--ctty"], stdin=terminal, start_new_session=False)
    # Held back until the program has had its own, so that a second cannot merge with it.
    process.send_signal(signal.SIGSTOP)
    os.write(keyboard, b"\x03")
    assert process.stdout.readline() == "INT\n"
    process.send_signal(signal.SIGCONT)
    assert further_signals(process) == []
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to us", "to the group"])
def test_a_fatal_signal_gives_the_summary_and_then_the_same_death(start, send, number):
    process = start(SLEEPER)
    send(process.pid, number)
    assert "main::work" in process.communicate(timeout=60)[1]
    assert process.returncode == -number


@pytest.mark.parametrize(
    "ending, status",
    [("exit 42", 42), ("die", 255), ("kill KILL => $$", -9), ("kill SEGV => $$", -11)],
)
def test_the_run_ends_as_the_program_did(sh, ending, status):
    program = "sub work {} work(); $! = 0;" + ending
    assert (
        "main::work"
        in sh.run("opscope", "run", "-m", "count", "perl", "-e", program, status=status).stderr
    )


def test_killing_the_run_kills_the_program(start):
    process = start(SLEEPER + "; print 'survived'")
    process.kill()
    assert process.communicate(timeout=120)[0] == ""


def test_a_closed_stderr_does_not_change_the_status(start):
    process = start("syswrite STDOUT, qq(ready\\n); <STDIN>; exit 5", stdin=subprocess.PIPE)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), process.stderr.fileno())
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.wait(60) == 5


def test_the_program_inherits_signals_and_descriptors_unchanged(sh):
    setting = ["env", "--ignore-signal=CHLD,INT", "--block-signal=USR1"]
    signals = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert sh.run(*setting, "opscope", "run", *signals).stdout == sh.run(*setting, *signals).stdout
    profiled = sh.run("sh", "-c", "opscope run ls /proc/self/fd <&- 2>&-")
    assert profiled.stdout == sh.run("sh", "-c", "ls /proc/self/fd <&- 2>&-").stdout
