"""Runs each test under both methods, on the system's Python and those of the option `pythons`."""

import functools
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from profiled import Profile

BUILD = Path(os.environ.get("OPSCOPE_BUILD", Path(__file__).parents[3] / "build")).resolve()
CASES = Path(__file__).parent / "cases"


def interpreters():
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    further = next(option["value"] for option in options if option["name"] == "pythons")
    found = {}
    for path in ["/usr/bin/python3", *further]:
        ask = [path, "-c", "import sys; print(sys.version_info.minor)"]
        minor = int(subprocess.check_output(ask))
        if list(BUILD.glob(f"hosts/python/_opscope.cpython-3{minor}-*.so")):
            found[minor] = pytest.param((shutil.which(path), minor), id=f"3.{minor}")
    if not found:
        return [pytest.param(None, marks=pytest.mark.skip(reason="the Python host is not built"))]
    if max(found) == 11:
        skip = pytest.mark.skip(reason="no newer Python: install micromamba, or set -Dpythons")
        found[12] = pytest.param(None, id="newer", marks=skip)
    return list(found.values())


class Python:
    """One interpreter, in a scratch folder. It sees no installed package until `require`."""

    def __init__(self, sh, path, minor, installed):
        self.sh = sh
        self.path = path
        self.installed = installed
        self.minor = minor
        self.method = "auto"

    @property
    def is_hooked(self):
        return self.method == "hook"

    @property
    def direct(self):
        """The environment in which a program loads the module itself."""
        return {"PYTHONPATH": str(BUILD / "hosts/python"), "OPSCOPE_METHOD": self.method}

    def require(self, package):
        """Lets programs import one installed package, or skips the test."""
        find = f"import {package}; print(*{package}.__path__)"
        found = self.sh.run(self.installed, "-I", "-c", find, status=None)
        if found.returncode != 0:
            pytest.skip(f"{self.installed} has no {package}")
        (self.sh.folder / package).symlink_to(found.stdout.strip())

    def case(self, name):
        return CASES / name

    def copy_case(self, name):
        shutil.copy(self.case(name), self.sh.folder)

    def script(self, text, name="program.py"):
        return self.sh.write(name, textwrap.dedent(text).lstrip("\n"))

    def run(self, *arguments, **options):
        return self.sh.run(self.path, *arguments, **options)

    def profile(self, *arguments, mode="count", method=None, flags=(), **options):
        """Profiles under `opscope run`, with None for the default mode, and reads all processes."""
        for old in self.files():
            old.unlink()
        flags = [*(["-m", mode] if mode else []), "--method", method or self.method, *flags]
        command = ["opscope", "run", "-q", "-o", "out", *flags, self.path]
        process = self.sh.run(*command, *arguments, **options)
        return self.read(*self.files(), process=process)

    def files(self):
        return sorted([*self.sh.folder.glob("out"), *self.sh.folder.glob("out.*")])

    def read(self, *arguments, process=None):
        return Profile(self.sh.report("--raw", *arguments), process)


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    """Gives an interpreter's twin in an empty virtual environment: no packages, no .pth files."""

    @functools.cache
    def twin_of(interpreter):
        folder = tmp_path_factory.mktemp("venv")
        subprocess.run([interpreter, "-I", "-m", "venv", "--without-pip", folder], check=True)
        return str(folder / "bin/python3")

    return twin_of


@pytest.fixture(params=interpreters())
def each_python(request, sh, bare):
    """For a test that chooses its own method."""
    installed, minor = request.param
    return Python(sh, bare(installed), minor, installed)


@pytest.fixture(params=["auto", "hook"])
def python(request, each_python):
    each_python.method = request.param
    if each_python.is_hooked and request.node.callspec.params.get("mode") == "sample":
        pytest.skip("mode sample is the same under both methods")
    return each_python
