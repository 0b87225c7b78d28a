"""Runs each test of the Lua host on Lua 5.4 and on Lua 5.3."""

import textwrap
from pathlib import Path

import pytest


class Profile:
    """A finished run and its JSON report."""

    def __init__(self, done, report):
        self.stdout, self.stderr, self.json = done.stdout, done.stderr, report
        self.functions = {each["name"]: each for each in report["functions"]}

    def name(self, index):
        return self.json["functions"][index]["name"]

    @property
    def calls(self):
        return {name: each["calls"] for name, each in self.functions.items()}

    def callers(self, name):
        return {
            (self.name(call["caller"]), call["line"])
            for call in self.json["calls"]
            if call["caller"] is not None and self.name(call["callee"]) == name
        }

    def sites(self, name):
        return [site for site in self.json["sites"] if self.name(site["function"]) == name]

    def line_ns(self, number):
        return sum(line["self_ns"] for line in self.json["lines"] if line["line"] == number)


class Lua:
    cases = Path(__file__).parent / "cases"

    def __init__(self, sh, version):
        self.sh, self.version, self.exe = sh, version, f"lua{version}"
        self.cpath = {"LUA_CPATH": f"{sh.build}/hosts/lua/{version}/?.so"}

    def script(self, code):
        """Line 1 is the first line that has text."""
        if isinstance(code, Path):
            return code
        return self.sh.write("main.lua", textwrap.dedent(code).lstrip("\n")).name

    def build_module(self, name):
        """Compiles a C module of `cases` into the scratch folder, where `require` finds it."""
        headers = self.sh.run("pkg-config", "--cflags", self.exe).stdout.split()
        source = self.cases / f"{name}.c"
        self.sh.run("gcc", "-shared", "-fPIC", "-Wl,-z,now", *headers, source, "-o", f"{name}.so")

    def profile(self, code, *arguments, mode="timed", flags=(), **options):
        command = ["opscope", "run", "-q", "-m", mode, "-o", "out", *flags, self.exe]
        done = self.sh.run(*command, self.script(code), *arguments, **options)
        return Profile(done, self.sh.report("--raw", "out"))

    def run_alone(self, *command, mode="timed", clock="wall", **options):
        """Without `opscope run`: the program loads the module itself."""
        env = {"OPSCOPE_FORMAT": "totals", "OPSCOPE_OUTPUT": "out", "OPSCOPE_MODE": mode}
        env["OPSCOPE_CLOCK"] = clock
        done = self.sh.run(*command, env={**self.cpath, **env}, **options)
        return Profile(done, self.sh.report("--raw", "out"))


@pytest.fixture(params=["5.4", "5.3"])
def lua(request, sh):
    if not (sh.build / "hosts/lua" / request.param / "opscope.so").exists():
        pytest.skip(f"built without Lua {request.param}")
    return Lua(sh, request.param)
