"""Runs Perl programs under the profiler and looks things up in the result."""

from pathlib import Path

import pytest
from profiled import Profile, marked_line


class Profiled(Profile):
    """The profile of a program in one file, whose lines go by their marks."""

    def __init__(self, done, report, source):
        super().__init__(report, done)
        self.stdout, self.stderr, self.source = done.stdout, done.stderr, source

    def line_number(self, mark):
        return marked_line(self.source, mark)

    def line(self, mark):
        return super().line(self.source, mark)


@pytest.fixture(
    params=["-m timed", "-m count", "-m mixed", "-m calls", "-m sample", "-f trace", "-f pprof"]
)
def way(request):
    """Each mode and format in turn, as flags."""
    return tuple(request.param.split())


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
