"""`pytest --opscope` records the bodies of the tests, and nothing else, into one profile."""

import inspect
import os
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


class Profiler:
    def __init__(self, config: pytest.Config) -> None:
        # Not at the top: pytest loads this plugin even without the flag.
        import _opscope
        import opscope

        self.extra = opscope._extra("window")
        named = os.environ.get("OPSCOPE_OUTPUT")
        self.output = Path(named or f"opscope.out.{os.getpid()}").absolute()
        self.extra.check_writable(self.output)
        self.summary = "No test ran, so no profile is written.\n"

        # A worker of pytest-xdist hands its profile to the process that started it. It gets its
        # tests through a thread of xdist's, which may run at any moment.
        given = getattr(config, "workerinput", None)
        self.is_worker = given is not None
        self.parts = Path(given["opscope"] if given else self.extra.scratch())
        self.runners_threads = _opscope.unnamed_threads() if given else []

        self.region = opscope._Region()
        self.window = self.extra.Window(self.extra.open_totals(""))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["opscope"] = str(self.parts)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        if not isinstance(item, pytest.Function) or inspect.isasyncgenfunction(item.obj):
            with self.region:  # A doctest, for one, has no function.
                yield
            return
        body, item.obj = item.obj, self.region(item.obj)
        case = getattr(body, "__self__", None)
        if isinstance(case, unittest.TestCase) and inspect.iscoroutinefunction(body):
            # pytest leaves it to unittest to look up such a method.
            setattr(case, item.name, item.obj)
        yield
        item.obj = body

    def pytest_sessionfinish(self) -> None:
        self.window.end(self.parts / f"{os.getpid()}.part", self.runners_threads)
        parts = [] if self.is_worker else sorted(self.parts.glob("*.part"))
        if parts:
            self.output.write_bytes(b"".join(part.read_bytes() for part in parts))
            self.summary = self.extra.run_opscope("_summary", self.output)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("opscope")
        terminalreporter.write(self.summary)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--opscope",
        action="store_true",
        help="profile the bodies of the tests, into $OPSCOPE_OUTPUT or opscope.out.PID",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("opscope"):
        if "OPSCOPE_RUN" in os.environ:
            raise pytest.UsageError(
                "--opscope writes a profile of its own: leave out `opscope run`"
            )
        try:
            config.pluginmanager.register(Profiler(config))
        except (OSError, ValueError, RuntimeError) as error:
            raise pytest.UsageError(str(error)) from error
