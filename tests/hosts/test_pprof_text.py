"""Every host's pprof text keeps the rules of Parrot's pprof2cg.pl, and agrees with totals."""

import itertools
import shutil

import pytest

# In each, native code calls guest code twice in a row, so no op of the caller comes between.
PROGRAMS = {
    "perl": (
        "t.pl",
        r"""
        use List::Util 'first';
        package A::B; sub odd { $_ % 2 } package main;
        my $named = sub { 1 };
        require Sub::Util; Sub::Util::set_subname('A::semi;colon', $named)->();
        first(\&A::B::odd, 2, 4, 5);
        """,
    ),
    "lua5.4": ("t.lua", "local function up(s) return s:upper() end\nstring.gsub('abc', '.', up)"),
    "python3": ("t.py", "class A:\n    def f(n): return abs(n)\nlist(map(A.f, [1, 2, 3]))"),
    "parrot": (
        "t.pir",
        ".sub main :main\nouter()\n.end\n.sub outer\nload_bytecode 'P6object.pbc'\nnoop\n.end\n",
    ),
}


@pytest.fixture(params=PROGRAMS)
def record(request, sh):
    interpreter = request.param
    host = sh.build / "hosts" / interpreter.rstrip("0123456789.")
    if not any(host.rglob("*.so")) or not shutil.which(interpreter, path=sh.env["PATH"]):
        pytest.skip(f"needs {interpreter} and its host")
    program = sh.write(*PROGRAMS[interpreter])

    def run(format):
        flags = ("-q", "-m", "timed", "-f", format, "-o", format)
        sh.run("opscope", "run", *flags, interpreter, program, env={"PERL_HASH_SEED": "1"})
        return sh.folder / format

    return run


def test_every_cs_is_followed_by_an_op_and_none_is_spelled_call(record):
    lines = [line for line in record("pprof").read_text().splitlines() if line[0] != "#"]
    assert {after[:3] for line, after in itertools.pairwise(lines) if line[:3] == "CS:"} == {"OP:"}
    assert any("{x{time:00}x}" in line for line in lines)
    assert not any("{x{op:CALL}x}" in line for line in lines)


def test_names_and_counts_are_those_of_totals(sh, record):
    def figures(format):
        report = sh.report(record(format))
        return (
            {function["name"] for function in report["functions"]},
            {opcode["name"]: opcode["count"] for opcode in report["opcodes"]},
        )

    assert figures("pprof") == figures("totals")
