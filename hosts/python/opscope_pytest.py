"""`pytest --opscope` records the bodies of the tests, and nothing else, into one profile."""

import inspect
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest


class Profiler:
    def __init__(self, config: pytest.Config) -> None:
        import _opscope
        import opscope

        class Region(opscope.profile):
            """One that does not ask whose profile is open."""

            @property
            def __enter__(self) -> Callable[[], None]:
                return _opscope.begin_region

        self.region = Region()
        self.extra = opscope._extra("recording")
        # A worker of pytest-xdist hands its profile to the process that started it.
        self.parts = Path(getattr(config, "workerinput", {}).get("opscope") or self.extra.scratch())
        self.is_worker = hasattr(config, "workerinput")
        self.recording = opscope.record(self.parts / f"{os.getpid()}.part")
        self.recording._start()
        self.summary = "No test ran, so no profile is written.\n"
        named = os.environ.get("OPSCOPE_OUTPUT")
        self.output = Path(named or f"opscope.out.{os.getpid()}").absolute()
        if not os.access(self.output.parent, os.W_OK):
            raise pytest.UsageError(f"opscope: cannot write {self.output}")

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
        yield
        item.obj = body

    def pytest_sessionfinish(self) -> None:
        self.recording._finish()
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
        except (ValueError, RuntimeError) as error:
            raise pytest.UsageError(str(error)) from error
