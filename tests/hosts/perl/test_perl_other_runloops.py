"""Modules that run ops themselves work as without us, and what we could not see is said."""

from pathlib import Path

import pytest

MODULE = """package Loops; require XSLoader; XSLoader::load();
sub import { enable() if @_ > 1 } 1"""
SUBS = "sub leaf { 1 } sub callback { my @x = sort { leaf(); select $x, $x, $x, 0.05 } 1, 2 }"


@pytest.fixture
def loops(sh, perl):
    """Builds cases/Loops.c as a module that Perl finds."""
    config = 'print "$Config{ccflags} -I$Config{archlibexp}/CORE"'
    flags = sh.run("perl", "-MConfig", "-e", config).stdout.split()
    flags += ["-idirafter", sh.root / "hosts/perl/fallback"]
    (sh.folder / "auto/Loops").mkdir(parents=True)
    source = Path(__file__).parent / "cases/Loops.c"
    sh.run("gcc", "-shared", "-fPIC", *flags, source, "-o", "auto/Loops/Loops.so")
    sh.write("Loops.pm", MODULE)
    sh.env["PERL5LIB"] = str(sh.folder)


@pytest.mark.parametrize(
    "switch, program",
    [
        ("-MLoops=on", "callback();"),
        ("-w", "use Loops 'on'; callback();"),
        ("-w", "use Loops; Loops::enable(); callback(); Loops::disable();"),
    ],
    ids=["before us", "after us", "for a while"],
)
def test_another_runloop_keeps_its_ops_and_is_named(sh, loops, way, switch, program):
    sh.write("t.pl", f"my $x; {SUBS} {program} print Loops::ops();")
    run = sh.run("opscope", "run", "-o", "p", *way, "perl", switch, "t.pl")
    assert int(run.stdout) > 0
    if "Loops" not in switch:  # There, it also runs the code that loads us.
        assert run.stdout == sh.run("perl", switch, "t.pl").stdout
    assert "Loops.so replaced Perl's runloop" in run.stderr
    if "pprof" not in way or "Loops" not in switch:  # With no op at all, there is no pprof text.
        assert "Loops.so replaced" in sh.run("opscope", "report", "p").stderr


def test_a_runloop_that_was_there_first_runs_the_program(perl, loops):
    program = "my $before = Loops::ops(); $x++ for 1 .. 100; print Loops::ops() - $before"
    assert int(perl(program, "-m", "count", "perl", "-MLoops=on").stdout) > 300


def test_recording_goes_on_when_the_runloop_is_put_back(perl, loops):
    program = f"use Loops; {SUBS} Loops::enable(); callback(); Loops::disable(); callback();"
    run = perl(program, "-m", "count")
    assert (run.calls("main::callback"), run.calls("main::leaf")) == (2, 1)


def test_a_module_that_asks_for_the_default_runloop_gets_ours(perl, loops, way):
    run = perl(f"use Loops; BEGIN {{ Loops::reset() }} {SUBS} callback();", *way)
    assert run.stderr == ""
    assert run.callers("main::callback") == {"(top level)"}


@pytest.mark.parametrize("mode", ["timed", "count", "mixed", "calls"])
def test_a_runloop_that_lasts_for_one_xs_call_is_noticed(perl, loops, mode):
    run = perl(f"use Loops; {SUBS} Loops::run(\\&leaf);", "-m", mode)
    assert run.stderr.count("runloop of its own") == 1


def test_a_traced_coro_thread_is_said_to_be_missing(perl):
    run = perl("use Coro; my $t = async { print 'ok' }; Coro::State::trace $t; $t->join")
    assert run.stdout == "ok"
    assert "traced thread" in run.stderr


WORK = "sub leaf { 1 }\nsub work { leaf() for 1 .. 5 }\nwork();\nprint qq{ok\\n};\n"


@pytest.mark.parametrize("tool", ["-d:NYTProf", "-MDevel::Cover=-silent,1", "-d"])
def test_tools_that_hook_ops_are_recorded_with_the_program(perl, sh, way, tool):
    sh.env["PERLDB_OPTS"] = "NonStop=1 noTTY=1"
    run = perl(WORK, *way, "perl", tool)
    assert (run.stdout, "opscope" in run.stderr) == ("ok\n", False)
    assert "sample" in way or (run.calls("main::work"), run.calls("main::leaf")) == (1, 5)


@pytest.mark.parametrize("own_runloop", [False, True])
def test_devel_cover_finds_the_same_coverage(perl, sh, own_runloop):
    def coverage(database):
        return sh.run("cover", "-silent", "-report", "compilation", database).stdout

    switch = f"-MDevel::Cover=-silent,1,-replace_ops,{int(not own_runloop)},-db,"
    run = perl(WORK + "sub unused {\n2 }\n", "-m", "count", "perl", switch + "with")
    sh.run("perl", switch + "without", "-Mstrict", run.source)  # It counts any -M, and so ours.
    assert "unused" in coverage("with")
    assert coverage("with") == coverage("without")
    assert ("Cover.so replaced" in run.stderr) == own_runloop
