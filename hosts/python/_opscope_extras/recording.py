"""What `opscope.record()` returns: a `with` block that has a profile of its own."""

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from types import MethodType
from typing import Any

import _opscope
from _opscope_extras.window import Window, check_writable, open_totals, run_opscope, scratch
from opscope import _InC

NOTHING = "opscope: nothing was recorded in that time, so no profile is written.\n"
_numbers = itertools.count(1)


class Recording:
    def __init__(self, path: "str | os.PathLike[str] | None", options: str) -> None:
        self.path = Path(path or scratch() / f"{os.getpid()}-{next(_numbers)}.opscope").absolute()
        self.summary = ""
        check_writable(self.path)
        self._whole = open_totals(options)
        self._window: Window | None = None

    def report(self) -> Any:
        return json.loads(run_opscope("report", "--json", self.path))

    def html(self) -> str:
        return run_opscope("convert", "-t", "html", "-o", "-", self.path)

    def _finish(self) -> None:
        window, self._window = self._window, None
        if window and window.pid == os.getpid():  # A forked child may leave the block too.
            self.summary = run_opscope("_summary", self.path) if window.end(self.path) else NOTHING

    @_InC
    def __enter__(self) -> Callable[..., Any]:
        if self._window:
            raise RuntimeError("opscope: this recording is under way: call opscope.record() again")
        self._window = Window(self._whole)
        return MethodType(_opscope.begin_region_of, self)

    @_InC
    def __exit__(self) -> Callable[..., Any]:
        return MethodType(_opscope.end_region_then, self._finish)
