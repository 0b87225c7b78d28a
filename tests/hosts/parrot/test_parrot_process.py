"""However a Parrot process starts and ends, it keeps its behaviour and we keep its profile."""

import shutil
import signal
from pathlib import Path

import pytest

COUNT_THEN = """
.sub main :main
    $I0 = 0
  again:
    inc $I0
    if $I0 < 777 goto again
    finish()
.end

.sub finish
    null $P0
    %s
.end
"""


def call_libc(function, argument):
    return f'$P1 = dlfunc $P0, "{function}", "ii"\n$P1({int(argument)})'


def increments(report):
    return sum(opcode["count"] for opcode in report["opcodes"] if opcode["name"] == "inc")


@pytest.mark.parametrize("mode", ["count", "timed", "mixed"])
@pytest.mark.parametrize(
    "ending, status, complete",
    [
        ("exit 3", 3, True),
        ('die "on purpose"', 1, True),
        (call_libc("exit", 4), 4, True),
        (call_libc("_exit", 5), 5, True),
        (call_libc("raise", signal.SIGTERM), -signal.SIGTERM, False),
        (call_libc("raise", signal.SIGKILL), -signal.SIGKILL, False),
    ],
)
def test_totals_hold_every_count_after_any_ending(sh, record, mode, ending, status, complete):
    report = record(sh.write("end.pir", COUNT_THEN % ending), mode=mode, status=status)
    assert (increments(report), report["complete"]) == (777, complete)


@pytest.mark.parametrize("format", ["pprof", "trace"])
def test_a_stream_is_whole_after_native_code_exits(sh, format):
    sh.write("end.pir", COUNT_THEN % call_libc("exit", 7))
    sh.run("opscope", "run", "-q", "-f", format, "-o", "profile", "end.pir", status=7)
    report = sh.report("profile")
    assert (increments(report), report["complete"]) == (777, True)


def test_a_spawned_parrot_has_its_own_profile_and_other_children_have_none(sh, record):
    spawn = 'spawnw $I0, "LD_BIND_NOW=1 ls > listing 2>&1; parrot coroutine.pir"'
    assert increments(record(sh.write("parent.pir", COUNT_THEN % spawn))) == 777
    [child] = sh.folder.glob("profile.*")
    assert increments(sh.report(child)) == 3
    assert set((sh.folder / "listing").read_text().split()) <= {
        path.name for path in sh.folder.iterdir()
    }


@pytest.mark.unsanitized
def test_another_program_gains_no_library_but_the_preloaded_one(sh, parrot):
    def mapped(env):
        maps = sh.run("cat", "/proc/self/maps", env=env).stdout
        return {word for word in maps.split() if word.startswith("/")}

    assert mapped(sh.preloading(parrot)) - mapped({}) == {str(parrot)}


def test_the_program_sees_the_runcore_that_it_asked_for(sh):
    ask = "$S0 = interpinfo .INTERPINFO_CURRENT_RUNCORE\nsay $S0"
    sh.write("ask.pir", '.include "interpinfo.pasm"' + COUNT_THEN % ask)
    assert sh.run("opscope", "run", "-q", "ask.pir").stdout == sh.run("parrot", "ask.pir").stdout


def test_another_runcore_is_left_alone_with_a_warning(sh):
    done = sh.run("opscope", "run", "-q", "parrot", "-R", "slow", "hello.pir")
    assert done.stdout == sh.run("parrot", "hello.pir").stdout
    assert "Parrot's 'slow' runcore are not recorded" in done.stderr


@pytest.mark.parametrize(
    "variable, value",
    [("PARROT_PROFILING_OUTPUT", "yaml"), ("PARROT_PROFILING_FILENAME", "no/such/folder")],
)
def test_a_bad_setting_is_refused_before_the_program_starts(sh, parrot, variable, value):
    done = sh.run("parrot", "hello.pir", env={**sh.preloading(parrot), variable: value}, status=1)
    assert done.stdout == ""
    assert value in done.stderr


def test_without_the_recorder_the_program_runs_unprofiled(sh, parrot):
    done = sh.run("parrot", "hello.pir", env=sh.preloading(shutil.copy(parrot, sh.folder)))
    assert done.stdout == sh.run("parrot", "hello.pir").stdout
    assert "runcore.so" in done.stderr and "unprofiled" in done.stderr


def test_a_parrot_of_another_version_runs_unprofiled(sh, parrot):
    folder, name = (
        sh.run("parrot_config", key).stdout.strip() for key in ("libdir", "libparrot_shared")
    )
    other = name[:-1] + "x"
    for source, copy in [(shutil.which("parrot"), "other"), (Path(folder, name), other)]:
        renamed = Path(source).read_bytes().replace(name.encode(), other.encode())
        (sh.folder / copy).write_bytes(renamed)
        (sh.folder / copy).chmod(0o755)
    done = sh.run("./other", "hello.pir", env={**sh.preloading(parrot), "LD_LIBRARY_PATH": "."})
    assert done.stdout == sh.run("parrot", "hello.pir").stdout
    assert "not the one that opscope was built for" in done.stderr


def test_a_path_that_cannot_be_preloaded_is_refused(sh, parrot):
    moved = sh.folder / "a b"
    shutil.copytree(parrot.parent, moved / "hosts/parrot", ignore=shutil.ignore_patterns("*.p"))
    (moved / "cli/opscope.p").mkdir(parents=True)
    opscope = shutil.copy(sh.build / "cli/opscope", moved / "cli")
    assert "no space or colon" in sh.run(opscope, "run", "hello.pir", status=1).stderr
