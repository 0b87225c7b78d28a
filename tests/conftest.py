"""Fixtures for the tests that run the built programs as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSCOPE_BUILD", ROOT / "build")).resolve()


class Shell:
    """Runs commands in a scratch folder, with the built programs first on PATH."""

    root = ROOT
    build = BUILD

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OPSCOPE_", "PARROT_PROFILING_"))
        }
        self.env["PATH"] = f"{BUILD / 'cli'}:/usr/bin:{os.environ['PATH']}"

    def run(self, *command, status=0, env=None, **options):
        """Runs a command and checks its exit status, unless `status` is None."""
        options.setdefault("timeout", 120)
        options.setdefault("cwd", self.folder)
        if options.setdefault("text", True):
            options.setdefault("errors", "surrogateescape")
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [str(word) for word in command],
            env={**self.env, **(env or {})},
            capture_output=True,
            **options,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def report(self, *arguments):
        return json.loads(self.run("opscope", "report", "--json", *arguments).stdout)


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)
