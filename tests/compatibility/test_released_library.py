"""Programs built against the headers of release 0.1.0, kept in data/include/, still run."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HEADERS = HERE / "data/include"


@pytest.fixture(scope="module")
def built(build, tmp_path_factory):
    """The folder of the two programs. They ask for the library by the release's soname."""
    folder, library = tmp_path_factory.mktemp("programs"), build / "runcore"
    flags = [f"-I{HEADERS}", f"-L{library}", f"-Wl,-rpath,{library}", "-l:libopscope.so.1"]
    for *compiler, name in (["gcc", "every_function.c"], ["g++", "-std=c++20", "wrapper.cpp"]):
        subprocess.run([*compiler, HERE / name, "-o", folder / Path(name).stem, *flags], check=True)
    return folder


def calls(report):
    """The calls of each function, without the language that some formats put before its name."""
    return {each["name"].removeprefix("vm;"): each["calls"] for each in report["functions"]}


def ops(report):
    return {each["name"]: each["count"] for each in report["opcodes"]}


def test_the_c_program_calls_every_function_of_the_release(sh, built):
    declared = re.findall(
        r"(?m)^\w+\*? (opscope_\w+)\(", (HEADERS / "opscope/opscope.h").read_text()
    )
    called = re.findall(r"U (opscope_\w+)", sh.run("nm", "-D", built / "every_function").stdout)
    assert sorted(called) == sorted(declared) != []


@pytest.mark.parametrize("options", ["mode=timed", "mode=count", "mode=mixed", "format=trace"])
def test_a_c_program_records_what_it_did_with_the_release(sh, built, options):
    sh.run(built / "every_function", f"format=totals,{options},paused,output=p")
    report = sh.report("p")
    assert ops(report) == {"slow": 1, "recompiled": 1, "wait": 1, "inner": 3}
    assert calls(report) == {"top": 3, "fiber": 0}
    assert {each["op"] for each in report["sites"] if each["escapes"]} == {"slow", "recompiled"}
    assert [each["name"] for each in report["threads"]] == ["worker"]
    assert "second line" in sh.run("opscope", "annotate", "--file", "a.vm", "p").stdout


@pytest.mark.parametrize("options", ["mode=count", "format=trace", "format=pprof"])
def test_the_cpp_wrapper_records_what_it_did_with_the_release(sh, built, options):
    sh.run(built / "wrapper", f"{options},output=p")
    report = sh.report("p")
    assert ops(report).items() >= {"call": 2, "add": 2, "return": 3}.items()
    assert calls(report).items() >= {"outer": 1, "inner": 2}.items()


def test_a_bad_option_is_refused_with_a_message(sh, built):
    assert "'odd'" in sh.run(built / "every_function", "mode=odd", status=1).stderr


# Option keys and variables. The library takes both, as the host modules do.


@pytest.fixture(params=["key", "variable"])
def record(request, sh, built):
    """Runs the C program with each setting as an option key, or else as its variable."""

    def run(**settings):
        settings = {"format": "totals", "output": "p", **settings}
        if request.param == "key":
            return sh.run(built / "every_function", ",".join(map("=".join, settings.items())))
        env = {f"OPSCOPE_{key.upper()}": value for key, value in settings.items()}
        return sh.run(built / "every_function", env=env)

    return run


@pytest.mark.parametrize(
    "key, value",
    [("mode", mode) for mode in ("timed", "count", "calls", "sample", "mixed")]
    + [("clock", "wall"), ("clock", "cpu")],
)
def test_a_mode_or_clock_is_the_one_recorded(sh, record, key, value):
    record(**{"rate": "20000", "children": "0", "quiet": "1", key: value})
    assert sh.report("p")[key] == value


def test_each_format_is_the_one_written(sh, record):
    record(format="none")
    assert list(sh.folder.iterdir()) == []
    for name in ("totals", "trace"):
        record(format=name, output=name)
        assert b"\x89OPSCOPE" in (data := (sh.folder / name).read_bytes()) and name.encode() in data
    assert "VERSION:2" in record(format="pprof", output="stdout").stdout
    assert "VERSION:2" in record(format="pprof", output="stderr").stderr


@pytest.mark.parametrize("value", ["0", "1"])
def test_paused_and_sources_are_switches(sh, record, value):
    record(mode="count", paused=value, sources=value)
    assert ("unseen" in ops(sh.report("p"))) == (value == "0")
    assert (b"second line" in (sh.folder / "p").read_bytes()) == (value == "1")


@pytest.mark.parametrize("key", ["rate", "children", "quiet"])
def test_a_variable_whose_effect_does_not_show_here_is_still_read(sh, built, key):
    name = f"OPSCOPE_{key.upper()}"
    assert name in sh.run(built / "every_function", env={name: "odd"}, status=1).stderr


def test_parrots_variables_and_their_keys_give_the_same_text(sh, built):
    variables = {"OUTPUT": "pprof", "FILENAME": "a", "ANNOTATIONS": "1", "CANONICAL_OUTPUT": "1"}
    env = {f"PARROT_PROFILING_{name}": value for name, value in variables.items()}
    sh.run(built / "every_function", env=env)
    sh.run(built / "every_function", r"format=pprof,annotations,canonical,output=b\,c")
    for name in ("a", "b,c"):
        records = (sh.folder / name).read_text().splitlines()
        assert "AN:{x{name:file}x}{x{value:a.high}x}" in records
        assert "OP:{x{line:2}x}{x{time:1}x}{x{op:slow}x}" in records
