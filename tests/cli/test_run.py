"""`opscope run` finds the program, and puts the profile where it belongs."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

WORK = "sub work { $_[0] + 1 } work($_) for 1 .. 7;"


def calls(sh, *profiles):
    functions = sh.report(*profiles)["functions"]
    return sum(each["calls"] for each in functions if each["name"] == "main::work")


def script(sh, name, text):
    path = sh.write(name, text)
    path.chmod(0o755)
    return path


def files(sh):
    return sorted(path.name for path in sh.folder.iterdir())


def test_the_default_file_is_named_after_the_programs_pid(sh):
    sh.write("a.pl", WORK + "print $$")
    done = sh.run("opscope", "run", "a.pl")
    assert files(sh) == ["a.pl", f"opscope.out.{done.stdout}"]
    assert "main::work" in done.stderr
    assert f"opscope report opscope.out.{done.stdout}" in done.stderr


def test_flags_after_the_program_are_the_programs(sh):
    sh.write("a.pl", 'print join "|", @ARGV')
    done = sh.run("opscope", "run", "-q", "a.pl", "-o", "x", "--help", "", "--", "-q")
    assert (done.stdout, done.stderr) == ("-o|x|--help||--|-q", "")


@pytest.mark.parametrize(
    "line, expected",
    [
        ("#!/usr/bin/perl", "0 0"),
        ("#! /usr/bin/perl -w", "1 0"),
        ("#!/usr/bin/perl -wT", "1 1"),
        ("#!/usr/bin/perl -w -T", "1 1"),
        ("#!perl -T", "0 1"),
        ("#!/usr/bin/env perl", "0 0"),
        ("#!/usr/bin/env perl\r", "0 0"),
        ("#!/usr/bin/env -S perl -w -T", "1 1"),
        ("#!/usr/bin/env -S LANG=C perl -w", "1 0"),
    ],
)
def test_a_script_on_path_runs_with_its_own_interpreter_and_flags(sh, line, expected):
    (sh.folder / "bin").mkdir()
    script(sh, "bin/tool", f'{line}\n{WORK} print 0 + $^W, " ${{^TAINT}}"')
    path = f"{sh.folder}/bin:{sh.env['PATH']}"
    assert sh.run("opscope", "run", "-o", "p", "tool", env={"PATH": path}).stdout == expected
    assert calls(sh, "p") == 7


def test_a_script_has_the_name_that_it_has_unprofiled(sh):
    script(sh, "tool", "#!/usr/bin/perl\nopen my $f, '<', '/proc/self/comm'; print $0, <$f>")
    assert sh.run("opscope", "run", "./tool").stdout == sh.run("./tool").stdout


def test_the_users_own_perl5opt_still_holds(sh):
    done = sh.run(
        "opscope", "run", "-o", "p", "perl", "-e", WORK + "print $^W", env={"PERL5OPT": "-w"}
    )
    assert (done.stdout, calls(sh, "p")) == ("1", 7)


def test_interpreters_below_a_shell_script_are_profiled_and_summed_up(sh):
    script(sh, "job", f"#!/bin/sh\nfor i in 1 2 3; do perl -e '{WORK}'; cd /; done")
    done = sh.run("opscope", "run", "-m", "count", "-o", "p", "./job")
    profiles = list(sh.folder.glob("p*"))
    assert (len(profiles), calls(sh, *profiles)) == (3, 21)
    assert re.search(r"\b21\b.*main::work", done.stderr)


def test_the_summary_leaves_out_the_children_of_an_earlier_run(sh):
    for _ in range(2):
        done = sh.run(
            "opscope", "run", "-m", "count", "-o", "p", "perl", "-e", "fork; wait;" + WORK
        )
    assert re.search(r"\b14\b.*main::work", done.stderr)


def test_no_children_leaves_one_file(sh):
    program = f"system $^X, '-e', '1'; fork; wait; {WORK}"
    sh.run("opscope", "run", "--no-children", "-o", "p", "perl", "-e", program)
    assert (files(sh), calls(sh, "p")) == (["p"], 7)


def test_no_sources_keeps_the_text_out_of_the_profile(sh):
    sh.write("a.pl", WORK + "# a secret\n")
    sh.run("opscope", "run", "-o", "with", "a.pl")
    sh.run("opscope", "run", "--no-sources", "-o", "without", "a.pl")
    assert b"a secret" in (sh.folder / "with").read_bytes()
    assert b"a secret" not in (sh.folder / "without").read_bytes()


def test_a_program_that_starts_no_interpreter_is_said_to_record_nothing(sh):
    done = sh.run("opscope", "run", "-q", "sh", "-c", "exit 3", status=3)
    assert "nothing was recorded" in done.stderr
    assert files(sh) == []


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ([], 2, "name a program"),
        (["no-such-program"], 1, "neither here nor on PATH"),
        (["./missing.pl"], 1, "no such file"),
        (["."], 1, "not a file"),
        (["notes.txt"], 1, "not executable"),
        (["foreign.pl"], 1, "/no/such/perl"),
        (["-f", "xml", "a.pl"], 1, "'xml' is not a valid format"),
        (["-m", "count", "-f", "pprof", "a.pl"], 1, "mode count"),
        (["--rate", "0", "a.pl"], 1, "rate"),
        (["-o", "no/folder/p", "a.pl"], 1, "cannot write no/folder/p"),
        (["-o", ".", "a.pl"], 1, "cannot write ."),
        (["-o", "a.pl", "a.pl"], 1, "would replace a.pl"),
        (["-o", "./notes.txt", "a.pl", "notes.txt"], 1, "would replace ./notes.txt"),
        (["--append", "-o", "notes.txt", "a.pl"], 1, "cannot append to notes.txt"),
        (["--append", "-o", "no/folder/p", "a.pl"], 1, "cannot append to no/folder/p"),
        (["--append", "-f", "pprof", "a.pl"], 2, "--append"),
    ],
)
def test_a_mistake_is_named_before_the_program_starts(sh, words, status, cause):
    before = {"a.pl": "print 1", "foreign.pl": "#!/no/such/perl\n", "notes.txt": "mine"}
    for name, text in before.items():
        sh.write(name, text)
    done = sh.run("opscope", "run", *words, status=status)
    assert cause in done.stderr and done.stdout == ""
    assert {path.name: path.read_text() for path in sh.folder.iterdir()} == before


def test_a_flag_beats_our_variable_which_beats_parrots(sh):
    env = {"PARROT_PROFILING_FILENAME": "parrots"}
    sh.run("opscope", "run", "perl", "-e1", env=env)
    env["OPSCOPE_OUTPUT"] = "ours"
    sh.run("opscope", "run", "perl", "-e1", env=env)
    sh.run("opscope", "run", "-o", "a,b=c\\d", "perl", "-e1", env=env)
    assert files(sh) == ["a,b=c\\d", "ours", "parrots"]
    assert "VERSION:2" in (sh.folder / "parrots").read_text().splitlines()


@pytest.mark.parametrize("output", ["stdout", "/dev/stdout"])
def test_a_profile_streams_through_a_pipe(sh, output):
    line = f"opscope run -f pprof -o {output} perl -e '{WORK}' | opscope report --json -"
    report = json.loads(sh.run("sh", "-c", line).stdout)
    assert "main::work" in [function["name"] for function in report["functions"]]
    assert files(sh) == []


def test_format_none_writes_nothing(sh):
    assert sh.run("opscope", "run", "-f", "none", "perl", "-e", "print 1").stdout == "1"
    assert files(sh) == []


def test_a_reader_of_the_old_profile_is_undisturbed_by_a_new_run(sh):
    os.symlink("real", sh.folder / "p")
    sh.run("opscope", "run", "-o", "p", "perl", "-e", WORK)
    old = (sh.folder / "p").read_bytes()
    with open(sh.folder / "p", "rb") as reader:
        sh.run("opscope", "run", "-o", "p", "perl", "-e", WORK + "work(1)")
        assert reader.read() == old
    assert calls(sh, "real") == 8


@pytest.mark.parametrize("first", [f"perl -e '{WORK}'", "true"], ids=["recorded", "still empty"])
def test_a_second_run_leaves_a_live_runs_file_alone(sh, first):
    inner = f"opscope run -o p perl -e '{WORK} work(1); print $$'"
    done = sh.run("opscope", "run", "-m", "count", "-o", "p", "sh", "-c", f"{first}; {inner}")
    assert f"another run is writing p, so this one writes p.{done.stdout}" in done.stderr
    assert calls(sh, f"p.{done.stdout}") == 8
    assert first == "true" or calls(sh, "p") == 7


def test_runs_that_append_at_once_lose_nothing_and_leave_one_file(sh):
    command = ["opscope", "run", "--append", "-m", "calls", "perl", "-e", "fork; wait;" + WORK]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: sh.run(*command), range(6)))
    assert (files(sh), calls(sh)) == (["opscope.out"], 6 * 14)


def test_a_killed_run_can_be_appended_to(sh):
    command = ["opscope", "run", "--append", "-m", "count", "-o", "p", "perl", "-e"]
    sh.run(*command, WORK + "kill 9, $$", status=-9)
    sh.run(*command, WORK)
    assert calls(sh, "p") == 14


def test_a_failed_append_keeps_the_file_and_this_runs_profile(sh):
    command = ["opscope", "run", "--append", "-m", "count", "-o", "p", "perl", "-e", WORK]
    sh.run(*command)
    limit = 1 << 20
    os.truncate(sh.folder / "p", limit - 64)
    done = sh.run("prlimit", f"--fsize={limit}", *command)
    assert "cannot append to p" in done.stderr
    assert (sh.folder / "p").stat().st_size == limit - 64
    assert calls(sh, done.stderr.split()[-1]) == 7


def test_the_gate_sees_the_work_of_children(sh):
    for name, rounds in (("old", 10), ("new", 1000)):
        script = f"perl -e 1; perl -e '$x++ for 1 .. {rounds}'"
        sh.run("opscope", "run", "-m", "count", "-o", name, "sh", "-c", script)
    gate = ("opscope", "diff", "--metric", "ops", "--fail-above", "2")
    assert "gate failed" in sh.run(*gate, "old", "new", status=1).stderr
    sh.run(*gate, "old", "old")


def test_a_run_in_another_mode_is_not_appended_and_not_lost(sh):
    sh.run("opscope", "run", "-m", "calls", "--append", "-o", "all", "perl", "-e", "1")
    before = (sh.folder / "all").read_bytes()
    done = sh.run("opscope", "run", "-m", "count", "--append", "-o", "all", "perl", "-e", "1")
    assert "it holds mode calls" in done.stderr
    assert (sh.folder / "all").read_bytes() == before
    (part,) = sh.folder.glob("all.part*")
    assert sh.report(part)["mode"] == "count"


@pytest.mark.parametrize("output", [[], ["-o", "opscope.out"]], ids=["default", "named"])
def test_an_appended_run_takes_the_mode_and_clock_of_the_file(sh, output):
    append = ["opscope", "run", "--append", *output]
    sh.run(*append, "-m", "timed", "--clock", "cpu", "perl", "-e", WORK)
    sh.run(*append, "perl", "-e", WORK)
    sh.run(*append, "-m", "timed", "perl", "-e", WORK)
    report = sh.report("opscope.out")
    assert (report["mode"], report["clock"], calls(sh)) == ("timed", "cpu", 21)
    assert files(sh) == ["opscope.out"]
    chosen = sh.run(*append, "perl", "-e", WORK, env={"OPSCOPE_MODE": "count"})
    assert "it holds mode timed" in chosen.stderr


def test_a_vm_with_no_hook_keeps_its_wrapper_and_runs_once(sh):
    done = sh.run("opscope", "run", "--method", "hook", "-m", "mixed", "perl", "-e", "print 1")
    assert done.stdout == "1" and "Perl has no hook" in done.stderr
    assert sh.report()["method"] == "wrapper"
    child = sh.run("opscope", "run", "-q", "--method", "hook", "sh", "-c", "perl -e 'print 1'")
    assert (child.stdout, child.stderr) == ("1", "")


def test_a_module_of_the_program_is_not_replaced_by_the_profile(sh):
    module = sh.write("Own.pm", "1;")
    sh.run("opscope", "run", "-o", "Own.pm", "perl", "-I.", "-MOwn", "-e", "1", status=1)
    assert module.read_text() == "1;"


@pytest.mark.parametrize(
    "name, program",
    [
        ("a.pl", "Devel::Opscope::start(); print 42"),
        ("a.lua", "io.write(42)"),
        ("a.py", "print(42, end='')"),
        ("a.pir", ".sub main\nprint 42\n.end\n"),
    ],
)
def test_a_child_with_bad_settings_runs_unprofiled(sh, name, program):
    interpreter = {"a.pl": "perl", "a.lua": "lua5.4", "a.py": "python3", "a.pir": "parrot"}[name]
    has_parrot = (sh.build / "hosts/parrot/preload.so").exists() and shutil.which("parrot")
    if interpreter == "parrot" and not has_parrot:
        pytest.skip("needs Parrot")
    sh.write(name, program)
    done = sh.run("opscope", "run", "sh", "-c", f"OPSCOPE_MODE=odd {interpreter} {name} && echo .")
    assert done.stdout == "42.\n"
    assert re.search(r"'odd'.*OPSCOPE_MODE.*goes on, unprofiled", done.stderr)
