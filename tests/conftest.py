"""Fixtures for the tests that run the built programs as a user would."""

import functools
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import isolation
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSCOPE_BUILD", ROOT / "build")).resolve()

# Other people's tools, which load none of our code and do not all bear a preloaded ASan.
FOREIGN_TOOLS = {"callgrind_annotate", "chicken-profile", "go", "node", "valgrind", "gcc", "g++"}

OTHER_PERL = os.environ.get("OPSCOPE_TEST_PERL")
ONLY_FOR_DEBIANS_PERL = re.compile(
    r"locate (Coro|EV|Future|Moose|Devel/(NYTProf|Cover)|syscall|threads)\S* in @INC|"
    "cannot profile /usr/bin/perl|not built to support threads"
)


@functools.cache
def is_sanitized():
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return any(
        option["name"] == "b_sanitize" and "address" in option["value"] for option in options
    )


@functools.cache
def sanitizer_environment():
    """Lets a sanitized host module load into an interpreter that was built without ASan."""
    if not is_sanitized():
        return {}
    # ASan must come first, and can only intercept `throw` if it finds libstdc++ at start-up.
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    # Interpreters leak on purpose, and a program that crashes must still die of its signal.
    options = "detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:exitcode=99"
    return {"LD_PRELOAD": ":".join(libraries), "ASAN_OPTIONS": options}


@pytest.fixture(scope="session", autouse=True)
def users_environment(tmp_path_factory):
    """Isolates the tests from the user's settings, and returns the variables as they were."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(isolation.environment(before, home=tmp_path_factory.mktemp("home")))
    isolation.reset_process()
    yield before
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(autouse=True)
def time_limit():
    """A test that hangs fails, and the others still run."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("still running after ten minutes"))
    signal.alarm(600)
    yield
    signal.alarm(0)


def pytest_runtest_setup(item):
    if item.get_closest_marker("unsanitized") and is_sanitized():
        pytest.skip("not meaningful in a sanitized build")


class Shell:
    """Runs commands in a scratch folder, with the built programs first on PATH."""

    root = ROOT
    build = BUILD

    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ, "PATH": f"{BUILD / 'cli'}:{os.environ['PATH']}"}
        self.env.update(sanitizer_environment())

    def run(self, *command, status=0, env=None, **options):
        """Runs a command and checks its exit status, unless `status` is None."""
        options.setdefault("timeout", 120)
        options.setdefault("cwd", self.folder)
        if options.setdefault("text", True):
            options.setdefault("errors", "surrogateescape")
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        env = {**self.env, **(env or {})}
        if Path(command[0]).name in FOREIGN_TOOLS:
            env.pop("LD_PRELOAD", None)
        done = subprocess.run(
            [str(word) for word in command],
            env=env,
            capture_output=True,
            **options,
        )
        if OTHER_PERL and (lack := ONLY_FOR_DEBIANS_PERL.search(str(done.stderr))):
            pytest.skip(f"only the system's Perl will do: {lack[0]}")
        assert status is None or done.returncode == status, done.stderr
        return done

    def preloading(self, *libraries):
        """The variable that loads these too. A sanitizer's library must stay first."""
        return {"LD_PRELOAD": " ".join([self.env.get("LD_PRELOAD", ""), *map(str, libraries)])}

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def report(self, *arguments):
        return json.loads(self.run("opscope", "report", "--json", *arguments).stdout)


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(scope="session")
def build():
    return BUILD
