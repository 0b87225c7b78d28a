"""Each flag of release 0.1.0 is still accepted, with each of its values. tests/cli has the rest."""

import shutil
from pathlib import Path

import pytest

PROFILES = Path(__file__).parent / "data/profiles"


def each(template, values):
    return [template.format(value) for value in values.split()]


READING = "--thread 0 --raw"
COMMANDS = [
    "opscope --version",
    *each("opscope {}", "-h --help"),
    *each("opscope {} -h", "run report annotate diff convert"),
    *each("opscope {} --help", "run report annotate diff convert"),
    *each("opscope report --by {} p", "function line op site pair escape tree timeline thread"),
    *each("opscope report --sort {} p", "self inclusive count ops name"),
    *each("opscope report {} 1 p", "-n --limit"),
    "opscope report --function main::fib p",
    "opscope report --focus fib --ignore nap p",
    f"opscope report --json {READING} p p",
    f"opscope annotate --function main::fib --ops {READING} p",
    "opscope annotate --file a.pl p",
    *each("opscope diff --metric {} --fail-above 2 p p", "time ops"),
    *each("opscope diff {} 1 p p", "-n --limit"),
    f"opscope diff {READING} p p",
    *each("opscope convert -t {} -o - p", "callgrind proto folded speedscope chrome chicken pprof"),
    f"opscope convert --to html --output - --base p {READING} p",
    *each("opscope {} --high-level annotated", "report annotate"),
    "opscope diff --high-level annotated annotated",
    "opscope convert --high-level -t folded -o - annotated",
    *each("pprof2cg {}", "-h --help --version"),
    *each("pprof2cg {} - p", "-o --output"),
]

RUN_FLAGS = [
    *each("-m {} -o p", "timed count calls sample mixed"),
    *each("-f {} -o p", "totals trace pprof"),
    *each("--clock {} -o p", "wall cpu"),
    "--mode sample --format totals --rate 20000 --output p --quiet",
    "--paused --no-children --no-sources -q -o p --",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_line_of_the_release_prints_its_result(sh, command):
    shutil.copyfile(PROFILES / "timed.trace", sh.folder / "p")
    shutil.copyfile(sh.root / "tests/traces/annotate.pprof", sh.folder / "annotated")
    assert sh.run(*command.split()).stdout != ""


@pytest.mark.usefixtures("perl_host")
@pytest.mark.parametrize("flags", RUN_FLAGS)
def test_a_run_with_flags_of_the_release_writes_a_profile(sh, flags):
    assert sh.run("opscope", "run", *flags.split(), "perl", "-e", "print 1").stdout == "1"
    assert sh.report("p")["complete"]


@pytest.mark.usefixtures("perl_host")
@pytest.mark.parametrize(
    "flags, env, files",
    [
        ("-f none", {}, []),
        ("-o p --html p.html", {}, ["p", "p.html"]),
        ("--append", {}, ["opscope.out"]),
        ("", {"OPSCOPE_APPEND": "1"}, ["opscope.out"]),
    ],
)
def test_a_run_leaves_the_files_that_the_release_left(sh, flags, env, files):
    sh.run("opscope", "run", *flags.split(), "perl", "-e", "1", env=env)
    assert sorted(path.name for path in sh.folder.iterdir()) == files
