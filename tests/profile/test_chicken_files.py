"""Reading the PROFILE files of CHICKEN. Those under tests/traces were written by CHICKEN 5.3."""

import re
from pathlib import Path

import pytest

TRACES = Path(__file__).resolve().parents[1] / "traces"


def rows(sh, *paths):
    functions = sh.report(*paths)["functions"]
    return {it["name"]: (it["calls"], it["inclusive_ns"] / 1e6) for it in functions}


@pytest.mark.parametrize("name", ["PROFILE.instrumented", "PROFILE.appended"])
def test_calls_and_times_are_those_that_chicken_profile_prints(sh, name):
    text = sh.run("chicken-profile", "-decimals", "633", TRACES / name).stdout
    printed = re.findall(r"(?m)^(.*?) +(\d+) +([\d.]+) +[\d.]+ +[\d.]+$", text)
    assert len(printed) == 5
    assert rows(sh, TRACES / name) == {
        name: (int(calls), round(1000 * float(seconds))) for name, calls, seconds in printed
    }


def test_an_instrumented_profile_has_no_self_times_and_ranks_by_inclusive_time(sh):
    path = TRACES / "PROFILE.instrumented"
    report = sh.report(path)
    assert (report["mode"], report["total_ns"], report["ops"]) == ("calls", 75e6, None)
    assert {function["self_ns"] for function in report["functions"]} == {None}
    table = sh.run("opscope", "report", path).stdout
    assert re.findall(r"(?m)^ *[\d.]+ ms +[\d.]+% +[\d,]+  (\w+)", table)[:2] == ["main", "spin"]
    refusal = sh.run("opscope", "convert", "-o", "a.folded", path, status=1)
    assert "self times" in refusal.stderr
    assert "self times" in sh.run("pprof2cg", "-o", "a.out", path, status=1).stderr


def test_a_statistical_profile_has_self_times_at_places(sh):
    report = sh.report(TRACES / "PROFILE.statistical")
    keys = ["name", "file", "line", "calls", "self_ns"]
    assert [[function[key] for key in keys] for function in report["functions"]] == [
        ["spin", "s.scm", 4, None, 7e6],
        ["spin", "s.scm", 6, None, 22e6],
    ]
    assert (report["mode"], report["total_ns"]) == ("sample", 29e6)


@pytest.mark.parametrize(
    "text",
    [
        "(f 3 1.5)\n",
        "\ufeffinstrumented\r\n\r\n(f 3 1.5)  ",
        "instrumented\n(f 1 1)\ninstrumented\n(|f| 2 0.5)\n",
    ],
)
def test_headers_line_ends_and_joined_files_make_no_difference(sh, text):
    assert rows(sh, sh.write("PROFILE", text)) == {"f": (3, 1.5)}


def test_escapes_in_a_symbol_are_undone(sh):
    assert list(rows(sh, sh.write("PROFILE", r"(|a\|b\\c\x0ad| 1 0)"))) == ["a|b\\c\nd"]


@pytest.mark.parametrize(
    "last, warning", [("(f #f 0)\n", "overflowed"), ("(g 1", "cut short"), ("(|g", "cut short")]
)
def test_an_overflow_or_a_cut_keeps_the_rest_and_warns(sh, last, warning):
    path = sh.write("PROFILE", f"instrumented\n(f 2 4)\n{last}")
    assert rows(sh, path) == {"f": (2, 4)}
    assert warning in sh.run("opscope", "report", path).stderr


@pytest.mark.parametrize(
    "bad", ["(g x 1)", "(g 1 -1)", "(g 1 nan)", "(g 1 1e300)", "(g 1 1 1)", ")", "statistical"]
)
def test_a_bad_row_is_refused_with_its_line(sh, bad):
    path = sh.write("PROFILE", f"instrumented\n(f 2 4)\n{bad}\n")
    assert "PROFILE: line 3: " in sh.run("opscope", "report", path, status=1).stderr


def test_what_we_write_reads_back_the_same(sh):
    sh.run("opscope", "convert", "-o", "PROFILE", TRACES / "recursion.pprof")
    assert rows(sh, "PROFILE") == rows(sh, TRACES / "recursion.pprof")
