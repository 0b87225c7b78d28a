"""What a real perl records reads alike in every format, and reaches callgrind_annotate whole."""

import re
from collections import Counter

import pytest

PROGRAM = """
sub fib { my $n = shift; return $n < 2 ? $n : fib($n - 1) + fib($n - 2) }
sub fail { die "no" }
sub by_fib { fib($a) <=> fib($b) }
sub jump { goto &fib }
BEGIN { fib(2) }
BEGIN { fib(3) }
eval { fail() };
my @sorted = sort by_fib 3, 1, 2;
jump(15);
select undef, undef, undef, 0.1; # Long enough to be sampled.
"""


@pytest.fixture(autouse=True)
def program(sh):
    if not (sh.build / "hosts" / "perl").is_dir():
        pytest.skip("the Perl host is not built")
    sh.write("x.pl", PROGRAM)


def record(sh, output, *flags):
    sh.run("opscope", "run", "-q", "-o", output, *flags, "perl", "x.pl")
    return output


def counts(profile):
    names = [function["name"] for function in profile["functions"]]
    calls = Counter()
    for call in profile["calls"]:
        caller = None if call["caller"] is None else names[call["caller"]]
        calls[caller, names[call["callee"]]] += call["count"]
    return sorted((f["name"], f["calls"], f["ops"]) for f in profile["functions"]), calls


def test_every_format_gives_the_same_counts_and_calls(sh):
    totals, trace, text = (
        counts(sh.report(record(sh, name, "-m", "timed", "-f", name)))
        for name in ("totals", "trace", "pprof")
    )
    assert totals[1]["main::by_fib", "main::fib"] > 0
    assert totals == trace == text


def test_a_count_run_and_a_sample_run_read_as_one_mixed_run(sh):
    counted, sampled = record(sh, "c", "-m", "count"), record(sh, "s", "-m", "sample")
    mixed = sh.report(counted, sampled)
    assert mixed["mode"] == "mixed"
    assert mixed["ops"] == sh.report(counted)["ops"]
    assert mixed["total_ns"] == sh.report(sampled)["total_ns"] > 0


@pytest.mark.parametrize("mode", ["timed", "count", "calls", "sample", "mixed"])
def test_callgrind_annotate_shows_our_figures_in_every_mode(sh, mode):
    profile = sh.report("--raw", record(sh, "p", "-m", mode))
    sh.run("pprof2cg", "p")
    event, total = ("ops", "ops") if mode == "count" else ("ns", "total_ns")
    keys = {"no": "ops"} if mode == "count" else {"no": "self_ns", "yes": "inclusive_ns"}
    for inclusive, key in keys.items():
        options = f"--inclusive={inclusive} --show={event} --show-percs=no --threshold=100"
        done = sh.run("callgrind_annotate", *options.split(), "--auto=no", "p.out")
        assert done.stderr == ""
        rows = re.findall(r"^ *([\d,]+)  (?:x\.pl:|PROGRAM TOTALS)", done.stdout, re.MULTILINE)
        shown = [int(figure.replace(",", "")) for figure in rows]
        assert shown[0] == profile[total]
        ours = [function[key] for function in profile["functions"]]
        assert sorted(filter(None, shown[1:])) == sorted(filter(None, ours))
