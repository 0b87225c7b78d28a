"""Our canonical stream beside the one that Parrot's own profiler wrote for the same program."""

import difflib
import re
from pathlib import Path

import pytest

TRACES = Path(__file__).parents[2] / "traces"
PROGRAMS = sorted(path.name.split(".")[0] for path in TRACES.glob("*.canon.pprof"))
CANONICAL = {"PARROT_PROFILING_CANONICAL_OUTPUT": "1", "PARROT_PROFILING_FILENAME": "ours.pprof"}


def cs(name, file):
    return "CS:{x{ns:parrot;%s}x}{x{file:%s}x}{x{sub:0x3}x}{x{ctx:0x3}x}" % (name, file)


def op(line, name, time=1):
    return "OP:{x{line:%d}x}{x{time:%d}x}{x{op:%s}x}" % (line, time, name)


def added(*records):
    return ["+" + record for record in records]


def removed(record):
    return ["-" + line for line in record.split("\n")]


def last_exit(line):
    """Parrot loses the `exit` that ends the program, and the end of its runloop."""
    bogus_main = "CS:{x{ns:main}x}{x{file:no_file}x}{x{sub:0x1}x}{x{ctx:0x1}x}"
    return added(op(line, "exit"), "END_OF_RUNLOOP:1", bogus_main, op(2, "noop", time=0))


# The scheduler resumes Parrot's front end in every run, and Parrot does not name a resumed sub.
START_UP = added(cs("__PARROT_ENTRY_MAIN__args", "frontend/parrot2/prt0.pir"))

DIFFERENCES = {
    "sleep": added(cs("nap", "sleep.pir")),
    # Parrot loses the ops that a longjmp leaves: `finalize`, and the one whose runloop it ends.
    "exc_nested": added(op(10, "finalize"), op(6, "set")),
    "exit": last_exit(203),
    "exit_nested": added(cs("main", "exit_nested.pir"), op(4, "set"), op(134, "finalize"))
    + last_exit(203),
    "uncaught": last_exit(260),
    # main's first op nests a runloop, and Parrot names the child before its parent.
    "initload": added(cs("main", "initload.pir")),
    # Parrot lets a name break its record.
    "newline_name": removed(cs("two\nlines", "newline_name.pir"))
    + added(cs(r"two\x0alines", "newline_name.pir")),
    "oddnames": removed(cs("cut}x}here", "oddnames.pir"))
    + added(cs(r"cut\x7dx}here", "oddnames.pir")),
}


def records(path):
    return path.read_bytes().decode("latin-1").split("\n")[:-1]


def without_annotations(stream):
    return [record for record in stream if not record.startswith("AN:")]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_stream_is_parrots_but_for_its_faults(sh, name):
    plain = sh.run("parrot", f"{name}.pir", status=None)
    done = sh.run("opscope", "run", "-q", f"{name}.pir", env=CANONICAL, status=plain.returncode)
    assert (done.stdout, done.stderr) == (plain.stdout, plain.stderr)

    command, *ours = records(sh.folder / "ours.pprof")
    theirs = without_annotations(records(TRACES / f"{name}.canon.pprof")[1:])
    changes = list(difflib.unified_diff(theirs, ours, n=0))[2:]
    assert command == f"CLI: parrot {name}.pir"
    assert [line for line in changes if line[0] != "@"] == START_UP + DIFFERENCES.get(name, [])


def annotations_of_each_op(path):
    ops, pending = [], {}
    for record in records(path):
        if found := re.fullmatch(r"AN:{x{name:(.*)}x}{x{value:(.*)}x}", record):
            pending[found[1]] = found[2]
        elif record.startswith("OP:"):
            ops.append(pending)
            pending = {}
    return ops


def test_an_op_has_the_annotations_that_parrot_gives_to_the_op_before_it(sh):
    env = {**CANONICAL, "PARROT_PROFILING_ANNOTATIONS": "1"}
    sh.run("opscope", "run", "-q", "annotate.pir", env=env)
    ours = annotations_of_each_op(sh.folder / "ours.pprof")
    assert {"file": "helper.hll", "line": "200"} in ours
    assert ours[1:] == annotations_of_each_op(TRACES / "annotate.canon.pprof")[:-1]


def test_a_command_line_for_parrots_profiler_gets_ours(sh, parrot):
    env = sh.preloading(parrot)
    done = sh.run("parrot", "-R", "profiling", "hello.pir", env=env)
    [stream] = sh.folder.glob("parrot.pprof.*")
    assert done.stderr.count(f"PROFILING RUNCORE: wrote profile to {stream.name}\n") == 1
    assert records(stream)[0] == "CLI: parrot -R profiling hello.pir"


def test_each_thread_has_a_whole_stream(sh):
    sh.run("opscope", "run", "-q", "threads.pir", env=CANONICAL)
    streams = [records(path) for path in sh.folder.glob("ours.pprof.t*")]
    assert sum(stream.count(op(22, "inc")) for stream in streams) == 3000
