"""`opscope stack`."""

import re
import signal

import pytest

WAITS_IN = {
    "perl": r"  main::serve  \S+server.pl:7  readline\n      my \$line = <STDIN>;.*\n"
    r"  \(top level\)  \S+:19  entersub\n      serve\(\);\n",
    "python": r"  posix.read  native\n  serve  \S+server.py:14  CALL\n      while line.*\n"
    r"  <module>  \S+:28  CALL\n      serve\(\)\n",
    "lua": r"  io.read  native\n  serve  \S+server.lua:8  CALL\n      local line.*\n"
    r".*native\n  main chunk  \S+:15  CALL\n",
    "parrot": r"  parrot;serve  \S+server.pir:10  callmethodcc\n      \$S0 = .*\n  parrot;main  ",
}
READ_FROM_OUTSIDE = [(host, None) for host in ("perl", "python", "newest python")]
UNDER_RUN = [
    (host, flags)
    for host in ("perl", *(f"lua5.{n}" for n in range(1, 6)), "python", "newest python")
    for flags in ("", "--paused", "-f pprof")
]


@pytest.mark.parametrize("host, under", [*READ_FROM_OUTSIDE, *UNDER_RUN, ("parrot", "")])
def test_a_waiting_process_shows_its_stack_with_source_and_op(live, host, under):
    server = live.program(host, "server", under=under)
    language = host.split()[-1].rstrip(".12345")
    assert re.search(WAITS_IN[language], live.stack(server, until="): waiting"))
    live.ask(server, 1)


@pytest.mark.parametrize("host, under", [*READ_FROM_OUTSIDE, *UNDER_RUN, ("parrot", "--paused")])
def test_a_busy_process_is_running(live, host, under):
    server = live.program(host, "server", under=under and under.replace("pprof", "none"))
    print(2_000_000_000, file=server.stdin, flush=True)
    assert re.search(
        r"\): running\n(.*\n)*.*handle  (.*\n)+.*serve  ", live.stack(server, until="handle  ")
    )


@pytest.mark.parametrize("under", [None, "--paused"])
@pytest.mark.parametrize("host", ["python", "newest python"])
def test_a_deadlock_shows_both_threads(live, host, under):
    process = live.program(host, "deadlock", under=under)
    live.eventually(lambda: live.stack(process).count("      second.acquire()") == 2)
    text = live.stack(process, until="(MainThread): waiting")
    assert "(Ärger \\x1b[2J): " in text
    assert text.count("lock.acquire  native") == 2
    assert "500 more of the same" in text or "499 more of the same" in text


def test_a_stopped_process_is_read_and_stays_stopped(live):
    server = live.program("perl", "server")
    server.send_signal(signal.SIGSTOP)
    assert "(top level)" in live.stack(server, until="): stopped")
    assert "): stopped" in live.stack(server)


def test_a_paused_recorder_that_runs_no_op_says_so(live):
    server = live.program("parrot", "server", under="--paused")
    assert "the run is paused, and no op has run" in live.stack(server, until="): waiting")


def test_a_very_deep_stack_is_cut_and_says_so(live):
    code = """$| = 1; dive(50_000);
        sub dive { $_[0] ? dive($_[0] - 1) : do { print "ready\\n"; sleep 1000 } }"""
    process = live.start(live.interpreter("perl")[0], "-e", code)
    process.stdout.readline()
    assert "deeper than these 10,000 frames" in live.stack(process)


def test_perls_other_threads_are_said_to_be_missing(live):
    live.sh.run("perl", "-Mthreads", "-e", "1")
    code = 'use threads; $| = 1; my $t = async { sleep 1000 }; print "ready\\n"; $t->join'
    process = live.start(live.interpreter("perl")[0], "-e", code)
    process.stdout.readline()
    assert "only a Perl's first thread" in live.sh.run("opscope", "stack", process.pid).stderr
