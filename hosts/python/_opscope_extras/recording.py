"""Gives a region a profile of its own.

A process has one profile. A recording is what that gained between two moments, which the command
`opscope` cuts from it as it does for `opscope attach`.
"""

import atexit
import functools
import glob
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import MethodType
from typing import Any

import _opscope

HERE = Path(__file__).resolve().parent
NOTHING = "opscope: nothing was recorded in that time, so no profile is written.\n"
_numbers = itertools.count(1)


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
    command = HERE / (HERE / "command").read_text().strip()
    in_build_folder = HERE.parents[2] / "cli/opscope"
    done = subprocess.run(
        [
            in_build_folder if (HERE.parents[2] / "build.ninja").exists() else command,
            *map(str, words),
        ],
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


class InC:
    """A method that is a function of C once it is bound, so that no frame of ours is recorded."""

    def __init__(self, bind: Callable[[Any], Callable[..., Any]]) -> None:
        self.bind = bind

    def __get__(self, instance: Any, owner: Any = None) -> Callable[..., Any]:
        if instance is None:  # As `ExitStack` asks for it.
            return lambda self_, *arguments: self.bind(self_)(*arguments)
        return self.bind(instance)


class Recording:
    def __init__(self, path: "str | os.PathLike[str] | None", options: str) -> None:
        self._own = scratch() / f"{os.getpid()}-{next(_numbers)}"
        self.path = Path(path or self._own.with_suffix(".opscope")).absolute()
        self.summary = ""
        self._whole = Path(_opscope.open_totals(options, bytes(scratch() / "all")))
        self._start_ns = 0
        if not os.access(self.path.parent, os.W_OK):
            raise OSError(
                f"opscope: cannot write {self.path}: there is no such folder, or it is read-only"
            )

    def report(self) -> Any:
        return json.loads(run_opscope("report", "--json", self.path))

    def html(self) -> str:
        return run_opscope("convert", "-t", "html", "-o", "-", self.path)

    def _files(self) -> list[Path]:
        """Those of the process and of its forked children."""
        return [self._whole, *self._whole.parent.glob(glob.escape(self._whole.name) + ".[0-9]*")]

    def _start(self) -> None:
        self._own.mkdir()
        for file in self._files():
            shutil.copy(file, self._own)
        self._start_ns, self._starter = time.time_ns(), os.getpid()

    def _finish(self) -> None:
        if os.getpid() == self._starter:  # A forked child may leave the block too.
            try:
                times = self._start_ns, time.time_ns()
                has_any = run_opscope("_window", *times, self._own, self.path, *self._files())
            finally:
                shutil.rmtree(self._own)
            self.summary = run_opscope("_summary", self.path) if has_any else NOTHING

    @InC
    def __enter__(self) -> Callable[..., Any]:
        self._start()
        return MethodType(_opscope.begin_region_of, self)

    @InC
    def __exit__(self) -> Callable[..., Any]:
        return MethodType(_opscope.end_region_then, self._finish)
