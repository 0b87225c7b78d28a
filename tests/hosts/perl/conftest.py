"""Runs Perl programs under the profiler and looks things up in the result."""

import re
from pathlib import Path

import pytest


class Profiled:
    def __init__(self, done, report, source):
        self.stdout = done.stdout
        self.stderr = done.stderr
        self.report = report
        self.source = source

    def functions(self, name):
        return [each for each in self.report["functions"] if each["name"] == name]

    def function(self, name):
        (found,) = self.functions(name)
        return found

    def calls(self, name):
        return sum(each["calls"] for each in self.functions(name))

    def callers(self, name):
        functions = self.report["functions"]
        return {
            functions[call["caller"]]["name"]
            for call in self.report["calls"]
            if functions[call["callee"]]["name"] == name
        }

    def line_number(self, mark):
        lines = self.source.read_text().splitlines()
        return next(n for n, text in enumerate(lines, 1) if re.search(rf"# @{mark}$", text))

    def line(self, mark):
        wanted = (str(self.source), self.line_number(mark))
        found = [each for each in self.report["lines"] if (each["file"], each["line"]) == wanted]
        return found[0] if found else {"hits": 0}


@pytest.fixture
def perl(sh):
    if not (sh.build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")

    def run(program, *flags, arguments=(), status=0):
        """`program` is the name of a file in cases/, or source text."""
        is_case = program.endswith(".pl")
        source = Path(__file__).parent / "cases" / program if is_case else sh.write("t.pl", program)
        flags = flags or ("-m", "timed")
        done = sh.run("opscope", "run", "-q", "-o", "p", *flags, source, *arguments, status=status)
        return Profiled(done, sh.report("--raw", "p"), source)

    return run
