"""A script that runs `parrot -R profiling` gets the file that it would get without us."""

import re
import shlex

import pytest

PROFILE = "parrot -R profiling fib.pir >/dev/null"
WRAPPERS = {
    "preloaded": [],
    "default": ["opscope", "run"],
    "pprof": ["opscope", "run", "-f", "pprof", "-o", "run"],
    "trace": ["opscope", "run", "-f", "trace", "-o", "run"],
    "none": ["opscope", "run", "-f", "none"],
    "paused": ["opscope", "run", "-q", "--paused", "--no-children", "-m", "count"],
    "same name": ["opscope", "run", "-o", "app.pprof"],
}


@pytest.fixture(params=WRAPPERS)
def script(request, sh, parrot):
    """Runs shell commands with the recorder loaded in one of several ways."""
    preload = sh.preloading(parrot)

    def run(*commands):
        wrapper = WRAPPERS[request.param]
        done = sh.run(*wrapper, "sh", "-ec", "\n".join(commands), env={} if wrapper else preload)
        assert "nothing was recorded" not in done.stderr
        return done

    return run


def fib_switches(text):
    """Parrot's own runcore writes 353 for fib.pir, and only ours writes small contexts."""
    return len(re.findall(r"ns:parrot;fib}.*ctx:0x[0-9a-f]{1,4}}", text))


def in_file(sh, name):
    return fib_switches((sh.folder / name).read_text())


def test_no_other_interpreter_replaces_the_file(sh, script):
    script(
        "export PARROT_PROFILING_FILENAME=app.pprof",
        "parrot -o fib.pbc fib.pir",
        "parrot -R profiling fib.pbc",
        "cp app.pprof expected",
        "parrot_config VERSION",
        "parrot hello.pir",
        f"perl -I{shlex.quote(str(sh.build / 'hosts/perl'))} -MDevel::Opscope -e 1",
        "python3 -c pass",
    )
    assert in_file(sh, "app.pprof") == 353
    assert (sh.folder / "app.pprof").read_bytes() == (sh.folder / "expected").read_bytes()


def test_the_second_run_of_one_name_replaces_the_first(sh, script):
    script(
        "export PARROT_PROFILING_FILENAME=app.pprof",
        PROFILE,
        "cp app.pprof first",
        "exec parrot --runcore=profiling hello.pir",
    )
    assert in_file(sh, "first") == 353
    assert sh.report("app.pprof")["command"] == "parrot --runcore=profiling hello.pir"
    assert not list(sh.folder.glob("app.pprof.*"))


def test_each_name_is_taken_in_the_folder_of_its_run(sh, script):
    script(
        f"PARROT_PROFILING_FILENAME=one {PROFILE}",
        "mkdir below; cp fib.pir below; cd below",
        f"PARROT_PROFILING_FILENAME=two {PROFILE}",
    )
    assert (in_file(sh, "one"), in_file(sh, "below/two")) == (353, 353)


def test_the_standard_streams_are_the_scripts(sh, script):
    script(
        "PARROT_PROFILING_FILENAME=stdout parrot -R profiling fib.pir >out",
        f"PARROT_PROFILING_FILENAME=STDERR {PROFILE} 2>err",
    )
    assert (in_file(sh, "out"), in_file(sh, "err")) == (353, 353)


def test_without_a_name_the_file_is_named_by_its_pid(sh, script):
    done = script(f"{PROFILE} &", "echo $!; wait")
    name = f"parrot.pprof.{done.stdout.strip()}"
    assert in_file(sh, name) == 353
    assert f"PROFILING RUNCORE: wrote profile to {name}\n" in done.stderr


def test_the_other_variables_apply(sh, script):
    script(
        "export PARROT_PROFILING_ANNOTATIONS=1 PARROT_PROFILING_CANONICAL_OUTPUT=1",
        "PARROT_PROFILING_FILENAME=some parrot -R profiling annotate.pir",
        f"PARROT_PROFILING_FILENAME=none PARROT_PROFILING_OUTPUT=none {PROFILE}",
    )
    text = (sh.folder / "some").read_text()
    assert "AN:{x{name:line}x}{x{value:200}x}" in text
    assert set(re.findall(r"{time:(\d+)}", text)) == {"0", "1"}
    assert not (sh.folder / "none").exists()


@pytest.mark.parametrize("format", ["pprof", "totals"])
@pytest.mark.parametrize(
    "program",
    [["perl", "-e", f"system '{PROFILE}'"], ["sh", "-c", f"perl -e 1; {PROFILE}"]],
    ids=["still running", "ended"],
)
def test_an_interpreter_that_took_the_name_first_keeps_its_profile(sh, format, program):
    env = {"PARROT_PROFILING_FILENAME": "app.pprof"}
    sh.run("opscope", "run", "-f", format, *program, env=env)
    assert in_file(sh, "app.pprof") == 353
    report = sh.report(*sh.folder.glob("app.pprof.*"))
    assert report["command"].startswith("perl -e") and report["complete"]


def test_a_plain_parrot_replaces_its_own_profile_but_not_that_of_parrots_runcore(sh, parrot):
    name = {"PARROT_PROFILING_FILENAME": "app.pprof"}
    env = {**name, **sh.preloading(parrot)}
    for program in ("fib.pir", "hello.pir"):
        sh.run("parrot", program, env=env)
        assert sh.report("app.pprof")["command"] == f"parrot {program}"
    sh.run("parrot", "-R", "profiling", "fib.pir", env=name)
    before = (sh.folder / "app.pprof").read_bytes()
    assert "so this program writes app.pprof." in sh.run("parrot", "hello.pir", env=env).stderr
    assert (sh.folder / "app.pprof").read_bytes() == before


def test_flags_rule_a_parrot_that_is_the_program_itself(sh):
    command = ("parrot", "-R", "profiling", "fib.pir")
    sh.run("opscope", "run", "-m", "count", "-o", "x", *command)
    assert sh.report("x")["mode"] == "count"
    assert not list(sh.folder.glob("parrot.pprof.*"))
    done = sh.run("opscope", "run", *command)
    [stream] = sh.folder.glob("parrot.pprof.*")
    assert in_file(sh, stream) == 353
    assert done.stderr.endswith(f"is recorded apart, in {stream.name}\n")
