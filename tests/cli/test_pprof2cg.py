"""pprof2cg names its output as Parrot's script does, and never loses a file."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest

TRACE = Path(__file__).parent.parent / "traces" / "calls.pprof"


def copy(sh, name):
    (sh.folder / name).parent.mkdir(exist_ok=True)
    return sh.write(name, TRACE.read_text())


def converted(sh):
    return sh.run("pprof2cg", "-o", "-", TRACE).stdout


@pytest.mark.parametrize(
    "name, output",
    [
        ("app.pprof", "app.out"),
        ("parrot.pprof.12", "parrot.out.12"),
        ("pprof.pprof", "out.pprof"),
        ("trace", "trace.out"),
        ("pprofs/app.pprof", "pprofs/app.out"),
        ("app.pprof.gz", "app.out"),
    ],
)
def test_the_output_is_named_after_the_input(sh, name, output):
    copy(sh, name)
    assert f"wrote {output}," in sh.run("pprof2cg", name).stderr
    assert (sh.folder / output).read_text() == converted(sh)


def test_a_stream_with_the_programs_output_says_how_many_lines_were_skipped(sh):
    mixed = "start\n" + TRACE.read_text().replace("END_OF_RUNLOOP", "hello\nEND_OF_RUNLOOP")
    done = sh.run("pprof2cg", "-o", "x.out", "-", input=mixed)
    assert "skipped 3 lines" in done.stderr
    assert (sh.folder / "x.out").read_text() == converted(sh)


@pytest.mark.parametrize("arguments", [[], ["a", "b"], ["--nonsense", "a"]])
def test_bad_usage_has_status_2(sh, arguments):
    assert sh.run("pprof2cg", *arguments, status=2).stderr


@pytest.mark.parametrize("output", ["app.pprof", "./app.pprof", "soft", "hard"])
def test_the_input_is_never_overwritten(sh, output):
    source = copy(sh, "app.pprof")
    (sh.folder / "soft").symlink_to(source)
    os.link(source, sh.folder / "hard")
    assert "would overwrite" in sh.run("pprof2cg", "-o", output, "app.pprof", status=1).stderr
    with source.open() as stdin:
        sh.run("pprof2cg", "-o", output, "-", stdin=stdin, status=1)
    assert source.read_text() == TRACE.read_text()


def test_bad_input_leaves_the_output_as_it_was(sh):
    sh.write("app.pprof", "junk\n")
    old = sh.write("app.out", "old")
    sh.run("pprof2cg", "app.pprof", status=1)
    assert old.read_text() == "old"


def test_a_write_that_fails_half_way_leaves_the_output_as_it_was(sh):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = sh.write("x.out", "old")
    done = sh.run("pprof2cg", "-o", old, TRACE, status=1, preexec_fn=limit_file_size)
    assert "x.out: File too large" in done.stderr
    assert old.read_text() == "old"
    assert list(sh.folder.iterdir()) == [old]


@pytest.mark.parametrize(
    "output, cause",
    [("/dev/full", "No space left"), ("gone/x.out", "No such file"), (".", "Is a directory")],
)
def test_an_unwritable_output_is_an_error(sh, output, cause):
    assert f"{output}: {cause}" in sh.run("pprof2cg", "-o", output, TRACE, status=1).stderr


def test_a_replaced_output_keeps_its_link_and_permissions(sh):
    target = sh.write("target", "old")
    target.chmod(0o640)
    (sh.folder / "link").symlink_to("target")
    sh.run("pprof2cg", "-o", "link", TRACE)
    assert target.read_text() == converted(sh)
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_fifo_is_written_directly(sh):
    fifo = sh.folder / "fifo"
    os.mkfifo(fifo)
    with subprocess.Popen(["timeout", "120", "cat", fifo], stdout=subprocess.PIPE) as reader:
        sh.run("pprof2cg", "-o", fifo, TRACE)
        assert reader.stdout.read().decode() == converted(sh)
    assert fifo.is_fifo()
