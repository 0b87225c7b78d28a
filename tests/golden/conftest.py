"""One real program for each interpreter, run so that it does the same ops every time."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import summary

PROGRAMS = Path(__file__).parent / "programs"


@dataclass
class Program:
    sh: object
    name: str  # Of its golden file.
    version: str  # Of the interpreter and the library.
    command: list
    seeds: dict = field(default_factory=dict)
    region_starts: set = field(default_factory=set)  # Functions, lines and ops.

    def record(self, flags, rounds=2, env=None):
        """Returns the path of the profile."""
        profile = self.sh.folder / "profile"
        profile.unlink(missing_ok=True)
        command = ["opscope", "run", "-q", "-o", profile, *flags.split(), *self.command, rounds]
        self.sh.run(*command, env={**self.seeds, **(env or {})})
        return profile

    def counts(self, flags):
        return summary.counts(self.sh, self.record(flags))


def need_host(sh, pattern):
    if not list(sh.build.glob(f"hosts/{pattern}")):
        pytest.skip(f"hosts/{pattern} is not built")


def copy(sh, name):
    return Path(shutil.copy(PROGRAMS / name, sh.folder)).name


def perl(sh):
    need_host(sh, "perl/Devel/Opscope.so")
    ask = 'print "Perl $^V, Pod::Text $Pod::Text::VERSION, Pod::Simple $Pod::Simple::VERSION"'
    version = sh.run("perl", "-MPod::Text", "-e", ask).stdout
    seeds = {"PERL_HASH_SEED": "1", "PERL_PERTURB_KEYS": "0"}
    return Program(sh, "perl", version, ["perl", copy(sh, "pod.pl")], seeds)


def lua(sh, series):
    need_host(sh, f"lua/{series}/opscope.so")
    exe = f"lua{series}"
    said = sh.run(exe, "-v", "-e", "print(require('dkjson').version)")
    said = (said.stderr + said.stdout).split()  # Lua 5.1 gives its version on stderr.
    version = f"Lua {said[1]}, dkjson {said[-1]}"
    return Program(sh, f"lua-{series}", version, [exe, copy(sh, "json.lua")])


def python(sh, exe="/usr/bin/python3"):
    number = sh.run(exe, "-V").stdout.split()[1]
    major, minor = number.split(".")[:2]
    need_host(sh, f"python/_opscope.cpython-{major}{minor}-*.so")
    # An empty virtual environment hides the installed packages and their .pth files.
    sh.run(exe, "-I", "-m", "venv", "--without-pip", "bare")
    command = ["--paused", "bare/bin/python3", copy(sh, "library.py")]
    seeds = {"PYTHONHASHSEED": "0"}
    starts = {("<module> (library.py:1)", 25, "BEFORE_WITH" if int(minor) < 14 else "CALL")}
    return Program(sh, f"python-{major}.{minor}", f"CPython {number}", command, seeds, starts)


def newest_python(sh):
    options = json.loads((sh.build / "meson-info/intro-buildoptions.json").read_text())
    further = next(option["value"] for option in options if option["name"] == "pythons")
    if not further:
        pytest.skip("no newer Python: install micromamba, or set -Dpythons")
    return python(sh, further[-1])


def parrot(sh):
    need_host(sh, "parrot/preload.so")
    if not shutil.which("parrot"):
        pytest.skip("needs Parrot on PATH")
    version = "Parrot " + sh.run("parrot", "-V").stdout.split()[4]
    return Program(sh, "parrot", version, ["parrot", "--hash-seed", "1", copy(sh, "json.pir")])


HOSTS = {
    "perl": perl,
    "lua5.1": lambda sh: lua(sh, "5.1"),
    "lua5.5": lambda sh: lua(sh, "5.5"),
    "lua5.3": lambda sh: lua(sh, "5.3"),
    "lua5.4": lambda sh: lua(sh, "5.4"),
    "python": python,
    "newest-python": newest_python,
    "parrot": parrot,
}


@pytest.fixture(params=HOSTS)
def program(request, sh):
    return HOSTS[request.param](sh)
