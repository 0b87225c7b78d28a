"""The starts of threads, callees under recursion, and lines with one text."""

import json
import re

import pytest


def record(sh, name, text, *arguments, flags="", output="p"):
    host = {"py": "python", "pl": "perl"}[name[-2:]]
    if not any((sh.build / "hosts" / host).rglob("*.so")):
        pytest.skip(f"the {host} host is not built")
    sh.run("opscope", "run", "-q", "-o", output, *flags.split(), sh.write(name, text), *arguments)
    return sorted(str(path) for path in sh.folder.glob(f"{output}*"))


def starts_in_chrome(sh, files):
    events = json.loads(sh.run("opscope", "convert", "-t", "chrome", "-o", "-", *files).stdout)
    spans = [each for each in events["traceEvents"] if each["ph"] == "X" and each["dur"] > 5e4]
    return {each["name"]: (each["ts"] / 1e6, (each["ts"] + each["dur"]) / 1e6) for each in spans}


IN_TURN = """
import threading, time
def first(): time.sleep(0.2)
def second(): time.sleep(0.2)
for work in (first, second):
    thread = threading.Thread(target=work, name=work.__name__); thread.start(); thread.join()
"""


@pytest.mark.parametrize("flags", ["", "-m sample", "-m timed", "-f trace"])
def test_threads_that_ran_in_turn_follow_one_another(sh, flags):
    files = record(sh, "a.py", IN_TURN, flags=flags)
    starts = {each["name"]: each["start_ns"] for each in sh.report(*files)["threads"]}
    assert starts["second"] - starts["first"] > 0.15e9 and starts["first"] >= starts["MainThread"]
    spans = starts_in_chrome(sh, files)
    assert spans["second"][0] > spans["first"][1] - 0.05


def test_a_child_starts_where_it_was_forked_and_an_appended_run_at_0(sh):
    program = """sub child { select undef, undef, undef, 0.1 }
        select undef, undef, undef, 0.3; fork ? wait : child()"""
    record(sh, "a.pl", program)
    files = record(sh, "a.pl", program, flags="--append")
    starts = sorted(each["start_ns"] for each in sh.report(*files)["threads"])
    assert starts[1] < 0.3e9 <= starts[2]
    text = sh.run("opscope", "report", "--by", "timeline", *files).stdout
    assert min(map(float, re.findall(r"([\d.]+) s .* main::child", text))) >= 0.3


def test_a_pause_keeps_its_length_on_the_timeline(sh):
    program = """sub nap { select undef, undef, undef, 0.1 }
        sub late { select undef, undef, undef, 0.1 }
        Devel::Opscope::profile { nap() }; nap() for 1 .. 3; Devel::Opscope::profile { late() };"""
    assert (
        starts_in_chrome(sh, record(sh, "a.pl", program, flags="--paused"))["main::late"][0] > 0.35
    )


def test_an_old_profile_says_that_the_starts_of_its_threads_are_unknown(sh):
    old = sh.root / "tests/compatibility/data/profiles/threads.totals"
    assert {each["start_ns"] for each in sh.report(old)["threads"]} == {None}
    text = sh.run("opscope", "report", "--by", "timeline", old).stdout
    assert "does not say when each thread started" in text


DECORATED = """
def traced(f):
    def wrapper(*a): return f(*a)
    return wrapper
@traced
def query(n):
    for _ in range(20000): pass
    if n: view(n - 1)
@traced
def view(n): query(n); sorted([1, 2], key=traced(abs))
view(2)
"""


@pytest.mark.parametrize("function", ["view", "query", "wrapper", "<module>"])
def test_callees_and_self_add_up_to_the_inclusive_cost(sh, function):
    record(sh, "a.py", DECORATED, flags="-m count")
    text = sh.run("opscope", "report", "--function", function, "--limit", "0", "p").stdout
    own, inclusive = re.search(r"self ([\d,]+) ops? .*inclusive ([\d,]+) op", text).groups()
    callees = re.findall(r"(?m)^ *[\d.]+% +([\d,]+) ", text.split(" callee ")[1])
    numbers = [int(each.replace(",", "")) for each in (inclusive, own, *callees)]
    assert numbers[0] == sum(numbers[1:])
    if function == "view":
        assert re.search(
            r"wrapper: 3 calls, [\d,]+ ops \(9\d",
            sh.run("opscope", "annotate", "--function", "view", "p").stdout,
        )


TWINS = """import sys
def f(rare):
    t = 0
    if rare:
        t += 1
    for i in range(1000):
        t += 1
f(sys.argv[1] == "1")
"""


@pytest.mark.parametrize("prefix", ["", "# The lines move.\n"])
def test_diff_does_not_mix_up_two_lines_with_the_same_text(sh, prefix):
    record(sh, "a.py", TWINS, "1", flags="-m count", output="old")
    record(sh, "a.py", prefix + TWINS, "0", flags="-m count", output="new")
    lines = json.loads(sh.run("opscope", "diff", "--json", "old", "new").stdout)["lines"]
    assert [(each["line"], each["new"]) for each in lines] == [(5, 0)]


def test_diff_does_not_call_unsampled_code_new_or_gone(sh):
    program = """sub nap { select undef, undef, undef, $_[0] if $_[0] }
        nap($ARGV[0]); select undef, undef, undef, 0.1"""
    for output, seconds in (("old", "0"), ("new", "0.1")):
        record(sh, "a.pl", program, seconds, output=output)
    text = sh.run("opscope", "diff", "--by", "function", "old", "new").stdout
    assert re.search(r" \? +(noise +)?unsampled .* main::nap", text) or re.search(
        r"% .* main::nap", text
    )
    assert not re.search(r"\d +(ms|µs) +(new|gone) | 0 ns ", text)
