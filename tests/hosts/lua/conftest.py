"""Runs each test of the Lua host on every version, and under both methods where there are two."""

import re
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

    @property
    def native_calls(self):
        return {each["name"]: each["calls"] for each in self.json["natives"]}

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

    def __init__(self, sh, version, method="auto"):
        if not (sh.build / "hosts/lua" / version / "opscope.so").exists():
            pytest.skip(f"built without Lua {version}")
        self.sh, self.version, self.exe = sh, version, f"lua{version}"
        self.method = method
        self.is_wrapped = version >= "5.4" and method != "hook"
        self.cpath = {"LUA_CPATH": f"{sh.build}/hosts/lua/{version}/?.so", "OPSCOPE_METHOD": method}

    def since(self, version, feature):
        if self.version < version:
            pytest.skip(f"Lua {self.version} has no {feature}")

    def script(self, code):
        """Line 1 is the first line that has text."""
        if isinstance(code, Path):
            return code
        if self.version == "5.1":
            code = re.sub(r"\bload\(", "loadstring(", code)
        return self.sh.write("main.lua", textwrap.dedent(code).lstrip("\n")).name

    def build_module(self, name):
        """Compiles a C module of `cases` into the scratch folder, where `require` finds it."""
        headers = self.sh.run("pkg-config", "--cflags", self.exe).stdout.split()
        source = self.cases / f"{name}.c"
        self.sh.run("gcc", "-shared", "-fPIC", "-Wl,-z,now", *headers, source, "-o", f"{name}.so")

    def build_application(self, *flags, source="application.c", is_static=False):
        def ask(*what):
            return self.sh.run("pkg-config", *what, self.exe).stdout.split()

        (folder,) = ask("--variable=libdir")
        library = (
            [f"-l:lib{self.exe}.a", "-lm"]
            if is_static
            else [*ask("--libs"), f"-Wl,-rpath,{folder}"]
        )
        self.sh.run(
            "gcc", *flags, self.cases / source, "-rdynamic", "-o", "app", *ask("--cflags"), *library
        )
        return "./app"

    def run(self, *words, method=None, **options):
        return self.sh.run("opscope", "run", "--method", method or self.method, *words, **options)

    def profile(self, code, *arguments, mode="timed", flags=(), **options):
        """With None for `mode`, the default."""
        is_default = mode is None or (mode == "mixed" and self.is_wrapped)
        command = ["-q", *([] if is_default else ["-m", mode]), "-o", "out", *flags, self.exe]
        done = self.run(*command, self.script(code), *arguments, **options)
        return Profile(done, self.sh.report("--raw", "out"))

    def report(self):
        return (self.sh.folder / "out").read_text(errors="replace")

    def run_alone(self, *command, mode="timed", clock="wall", **options):
        """Without `opscope run`: the program loads the module itself."""
        env = {"OPSCOPE_FORMAT": "totals", "OPSCOPE_OUTPUT": "out", "OPSCOPE_MODE": mode}
        env["OPSCOPE_CLOCK"] = clock
        done = self.sh.run(*command, env={**self.cpath, **env}, **options)
        return Profile(done, self.sh.report("--raw", "out"))


@pytest.fixture(params=["5.5", "5.5-hook", "5.4", "5.4-hook", "5.3", "5.2", "5.1"])
def lua(request, sh):
    made = Lua(sh, *request.param.split("-"))
    mode = request.node.callspec.params.get("mode")
    if mode == "mixed" and not made.is_wrapped:
        pytest.skip("under the hook, mode mixed is a run in mode count and one in mode sample")
    if mode == "sample" and made.method == "hook":
        pytest.skip("mode sample is the same under both methods")
    return made


@pytest.fixture(params=["5.5", "5.4", "5.3", "5.2", "5.1"])
def hooked_lua(request, sh):
    return Lua(sh, request.param, "hook")


@pytest.fixture(params=["5.5", "5.4"])
def wrapped_lua(request, sh):
    return Lua(sh, request.param)


@pytest.fixture
def lua53(sh):
    return Lua(sh, "5.3")
