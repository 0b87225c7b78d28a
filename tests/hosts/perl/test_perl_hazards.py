"""Endings, children and hostile settings: the program is unchanged and the profile survives."""

import json
import os
import signal
import subprocess
import time

import pytest

pytestmark = pytest.mark.usefixtures("perl")

FORMATS = [("-m", "count"), ("-m", "mixed"), ("-f", "trace"), ("-f", "pprof")]
STEPS = "use POSIX (); sub step { 1 } step() for 1 .. 500;"


def calls(report, name):
    return sum(each["calls"] for each in report["functions"] if each["name"] == name)


@pytest.mark.parametrize("flags", FORMATS)
@pytest.mark.parametrize(
    "ending, status, complete",
    [
        ("@x = sort { exit 3 } 1, 2", 3, True),
        ("$! = 0; die 'uncaught'", 255, True),
        ("POSIX::_exit(7)", 7, True),
        ("exec 'false'", 1, True),
        ("kill INT => $$", -signal.SIGINT, False),
        ("kill TERM => $$", -signal.SIGTERM, False),
        ("kill KILL => $$", -signal.SIGKILL, False),
    ],
)
def test_any_ending_keeps_every_count(perl, flags, ending, status, complete):
    run = perl(f"{STEPS} sub leave {{ {ending} }} leave();", *flags, status=status)
    assert (run.calls("main::step"), run.calls("main::leave")) == (500, 1)
    assert run.report["complete"] == complete


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", FORMATS[:3])
def test_a_crash_keeps_every_count(perl, flags):
    run = perl(f"{STEPS} unpack 'p', pack 'J', 8;", *flags, status=-signal.SIGSEGV)
    assert (run.calls("main::step"), run.report["complete"]) == (500, False)


@pytest.mark.parametrize("name, number", [("TERM", signal.SIGTERM), ("KILL", signal.SIGKILL)])
def test_a_killed_program_keeps_its_times(perl, name, number):
    run = perl("sigterm.pl", arguments=[name], status=-number)
    assert (run.stdout, run.calls("main::step")) == ("ok\n", 500)
    assert run.function("main::nap")["inclusive_ns"] > 0.15e9


def test_a_hang_shows_while_it_lasts_and_after_a_kill(sh):
    script = sh.write("t.pl", "sub hangs {\n<STDIN> }\nsub outer { hangs() }\nouter();")

    def hang():
        done = sh.run("opscope", "report", "--json", "p", status=None)
        lines = json.loads(done.stdout)["lines"] if done.returncode == 0 else []
        return sum(each["self_ns"] or 0 for each in lines if each["line"] == 2)

    command = ["opscope", "run", "-q", "-o", "p", script]
    with subprocess.Popen(command, cwd=sh.folder, env=sh.env, stdin=subprocess.PIPE) as process:
        deadline = time.monotonic() + 60
        while (seen := hang()) < 0.2e9 and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert hang() >= seen >= 0.2e9
    outer = next(each for each in sh.report("p")["functions"] if each["name"] == "main::outer")
    assert outer["inclusive_ns"] >= seen
    stacks = sh.run("opscope", "convert", "-t", "folded", "-o", "-", "p").stdout
    assert int(stacks.split("main::outer;main::hangs ")[1].split()[0]) >= seen


def test_a_long_op_that_ended_before_a_kill_counts_once(perl):
    started = time.monotonic_ns()
    run = perl("select undef, undef, undef, 1; kill KILL => $$", "-m", "mixed", status=-9)
    assert 0.9e9 < run["total_ns"] < time.monotonic_ns() - started


def test_a_running_process_can_be_reported_on(sh):
    script = sh.write("t.pl", STEPS + "sub waits { $| = 1; print qq{ready\\n}; <STDIN> } waits();")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = ["opscope", "run", "-q", "-o", "p", script]
    with subprocess.Popen(command, cwd=sh.folder, env=sh.env, **pipes) as process:
        process.stdout.readline()
        report = sh.report("p")
    assert (calls(report, "main::step"), calls(report, "main::waits")) == (500, 1)
    assert not report["complete"]
    assert sh.report("p")["complete"]


FAMILY = """sub step { 1 }
sub family {
    step() for 1 .. 100;
    system 'true';
    if (!fork) { step() for 1 .. 20; if (!fork) { step() for 1 .. 3; exit } wait; exit }
    wait;
    step() for 1 .. 1000;
}
family();
exec $^X, '-e', 'sub step { 1 } step() for 1 .. 7';
"""


@pytest.mark.parametrize("flags", FORMATS)
def test_each_child_that_runs_guest_code_has_a_file_and_nothing_counts_twice(perl, sh, flags):
    assert perl(FAMILY, *flags).calls("main::step") == 1100
    children = [sh.report(path) for path in sh.folder.glob("p.*")]
    assert sorted(calls(child, "main::step") for child in children) == [3, 7, 20]
    assert all(child["complete"] for child in children)
    if flags[1] != "pprof":  # Whose reader cannot tell a frame that carries on from a call.
        assert sum(calls(child, "main::family") for child in children) == 0


def test_a_forked_child_is_sampled(perl, sh):
    perl("sub nap { select undef, undef, undef, 0.2 } fork ? wait : nap();", "-m", "sample")
    (child,) = sh.folder.glob("p.*")
    naps = [each for each in sh.report(child)["functions"] if each["name"] == "main::nap"]
    assert naps[0]["self_ns"] > 0.1e9


def test_each_thread_has_a_pprof_stream_of_its_own(perl, sh):
    assert perl("threads.pl", "-f", "pprof").calls("main::tick") == 10
    ticks = sorted(calls(sh.report(path), "main::tick") for path in sh.folder.glob("p.t*"))
    assert ticks == [1000, 2000]


def test_a_detached_thread_that_outlives_the_program_does_no_harm(perl):
    program = """use threads; use threads::shared; my $n :shared; sub spin { $n++ while 1 }
        threads->create(\\&spin)->detach; 1 until $n; print 'ok'"""
    run = perl(program, "-m", "mixed")
    assert (run.stdout, run.calls("main::spin")) == ("ok", 1)


# It makes enough new functions that totals must grow, too.
BUSY = "sub step { 1 } sub busy { eval qq{sub f$_ { step() } f$_()} for 1 .. 3000 }"


@pytest.mark.parametrize("flags", FORMATS)
def test_a_program_may_move_and_take_over_every_descriptor(perl, sh, flags):
    run = perl(
        f"""use POSIX (); {BUSY}
        mkdir 'elsewhere'; chdir 'elsewhere';
        POSIX::close($_) for 3 .. 1023;
        open my $own, '>', 'own' or die; POSIX::dup2(fileno $own, $_) for 2, 700 .. 800;
        busy(); print $own 'mine';""",
        *flags,
    )
    assert (sh.folder / "elsewhere/own").read_text() == "mine"
    assert (run.calls("main::step"), run.report["complete"]) == (3000, True)


def test_descriptor_numbers_are_the_programs_own(perl, sh):
    program = "open my $file, '<', $0; print fileno $file"
    assert perl(program).stdout == sh.run("perl", "t.pl").stdout


@pytest.mark.parametrize("flags", FORMATS)
def test_a_full_disk_gives_one_warning_and_no_claim_of_success(sh, flags):
    sh.write("t.pl", BUSY + "$! = 42; busy(); print 0 + $!; exit 5")
    command = " ".join(("opscope run -o p", *flags, "t.pl"))
    done = sh.run("bash", "-c", f"ulimit -f 200; exec {command}", status=5)
    assert done.stdout == "42"
    assert done.stderr.count("cannot write the profile") == 1
    assert "wrote profile" not in done.stderr
    report = sh.report("p")
    assert report["ops"] > 0
    assert not report["complete"]


@pytest.mark.parametrize("format", ["pprof", "trace", "totals"])
def test_a_closed_pipe_does_not_end_the_program(sh, format):
    sh.write("t.pl", BUSY + "1 until -e 'closed'; busy(); print STDERR 'survived'")
    pipeline = f"opscope run -f {format} -o stdout t.pl | {{ exec <&-; touch closed; }}"
    done = sh.run("bash", "-o", "pipefail", "-c", pipeline)
    assert "survived" in done.stderr
    assert done.stderr.count("cannot write the profile") == 1


@pytest.mark.parametrize("format", ["trace", "totals"])
def test_a_container_can_be_written_where_it_cannot_be_mapped(sh, format):
    sh.write("t.pl", BUSY + "busy()")
    sh.run("sh", "-c", f"opscope run -f {format} -o stdout t.pl | cat > piped")
    report = sh.report("piped")
    assert (calls(report, "main::step"), report["complete"]) == (3000, True)


@pytest.mark.parametrize("flags", FORMATS)
def test_odd_names_stay_distinct(perl, flags):
    run = perl(
        r"""use Sub::Util 'set_subname';
        set_subname("main::odd$_", eval "sub { q{$i} }" . ' ' x $i++)->()
            for "\n", '\x0a', '}x}', '{x{', "\e[2J", "\xe9", "\x{2603}", 'x' x 100_000;""",
        *flags,
    )
    odd = [each for each in run.report["functions"] if each["name"].startswith("main::odd")]
    assert [each["calls"] for each in odd] == [1] * 8
    assert len({each["name"] for each in odd}) == 8


def test_loaded_directly_an_exec_does_not_overwrite_the_profile_but_a_new_run_does(sh):
    try:
        os.setxattr(sh.write("p", "old"), "user.test", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    load = f"-I{sh.build}/hosts/perl -MDevel::Opscope=mode=count,output=p"
    sh.run("perl", "-e", STEPS + "exec $^X, '-e', 1", env={"PERL5OPT": load})
    assert calls(sh.report("p"), "main::step") == 500
    sh.run("perl", "-e", "1", env={"PERL5OPT": load})
    assert calls(sh.report("p"), "main::step") == 0
    assert len(list(sh.folder.glob("p.*"))) == 1
