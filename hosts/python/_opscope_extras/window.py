"""Cuts a profile of its own from the one profile that a process has.

A window is what that profile gained between two moments. The command `opscope` cuts it out, as it
does for `opscope attach`.
"""

import atexit
import functools
import glob
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import _opscope

HERE = Path(__file__).resolve().parent


@functools.cache
def scratch() -> Path:
    """A folder that lasts as long as the process that first asked for it."""
    folder, owner = Path(tempfile.mkdtemp(prefix="opscope-")), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def run_opscope(*words: object) -> str:
    """Runs the command that was built or installed with this module, and returns what it prints."""
    build = HERE.parents[2]
    installed = HERE / (HERE / "command").read_text().strip()
    command = build / "cli/opscope" if (build / "build.ninja").exists() else installed
    done = subprocess.run([command, *map(str, words)], capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def check_writable(path: Path) -> None:
    """The profile is written at the end, which would be too late to find out."""
    if path.is_dir():
        raise OSError(f"opscope: cannot write {path}: it is a folder")
    if not os.access(path.parent, os.W_OK):
        raise OSError(f"opscope: cannot write {path}: there is no such folder, or it is read-only")


def open_totals(options: str) -> Path:
    """The process's profile, which is opened as a temporary file if there is none."""
    return Path(_opscope.open_totals(options, bytes(scratch() / "all")))


class Window:
    """Begins when it is made. `whole` is the process's profile."""

    def __init__(self, whole: Path) -> None:
        self.whole = whole
        self.pid = os.getpid()
        self.copies = tempfile.mkdtemp(dir=scratch())
        for file in self.files():
            shutil.copy(file, self.copies)
        self.start_ns = time.time_ns()

    def files(self) -> list[Path]:
        """Those of the process and of its forked children."""
        return [self.whole, *self.whole.parent.glob(glob.escape(self.whole.name) + ".[0-9]*")]

    def end(self, output: Path, without_threads: Sequence[str] = ()) -> bool:
        """Writes the window's profile. Returns False, and writes none, if nothing was recorded."""
        without = "".join(f",{name}," for name in without_threads)
        words = self.start_ns, time.time_ns(), without, self.copies, output, *self.files()
        try:
            return bool(run_opscope("_window", *words))
        finally:
            shutil.rmtree(self.copies)
