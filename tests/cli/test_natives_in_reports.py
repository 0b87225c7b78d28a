"""Natives in each view and export, in a profile of a real program."""

import json
import re

import pytest

APP = """\
import json, time
def key(n):
    return -n
def order():
    return sorted(range(1000), key=key)
def nap():
    time.sleep({seconds})
order(); nap(); json.dumps([1], indent=1)
"""


def record(sh, output, seconds, *flags):
    if not any((sh.build / "hosts/python").glob("*.so")):
        pytest.skip("the Python host is not built")
    sh.write("app.py", APP.format(seconds=seconds))
    sh.run("opscope", "run", "-q", "-o", output, *flags, "python3", "app.py")


@pytest.fixture
def show(sh):
    record(sh, "p", 0.3)
    return lambda *words: sh.run("opscope", *words, "p").stdout


def test_the_views_mark_a_native_and_say_where_it_is_called(show):
    assert re.search(r"time\.sleep \[native\] +from \S*app.py:7", show("report"))
    natives = show("report", "--by", "native", "--focus", "^time\\.")
    assert re.search(r" 1 .* time\.sleep +\S*app.py:7\n$", natives) and "sorted" not in natives
    callers, callees = show("report", "--function", "sorted").split("\n\n")[2:4]
    assert re.search(r" 1 +order +\S*app.py:5", callers)
    assert re.search(r" 1,000 +key +\S*app.py:5", callees)
    tree = show("report", "--by", "tree", "--focus", "^sorted", "--limit", "0")
    assert re.search(r"order .*\n.*└ sorted \[native\].*\n.*1,000 [ │]+└ key", tree)
    assert "time [native]" in show("report", "--by", "package")


def test_annotate_shows_natives_and_their_callbacks_under_the_line(show):
    text = show("annotate", "--function", "order")
    assert "→ sorted [native]: 1 call" in text and "→ key, by sorted: 1,000 calls" in text
    lines = show("annotate", "--function", "time.sleep")
    assert "time.sleep(0.3)" in lines and "def key" not in lines


def test_a_line_includes_its_natives_and_an_export_counts_them_once(sh, show):
    report = sh.report("p")
    (line,) = [
        each for each in report["lines"] if each["file"].endswith("app.py") and each["line"] == 7
    ]
    assert line["self_ns"] > 0.25e9
    stacks = dict(
        row.rsplit(" ", 1) for row in show("convert", "-t", "folded", "-o", "-").splitlines()
    )
    assert sum(map(int, stacks.values())) == report["total_ns"]
    assert max(stacks, key=lambda stack: int(stacks[stack])).endswith("nap;time.sleep [native]")
    show("convert", "-o", "callgrind.out")
    listing = sh.run("callgrind_annotate", "--auto=no", "--threshold=100", "callgrind.out").stdout
    rows = re.findall(r"(?m)^ *([\d,]+) .*  (\S.*:\S+)$", listing.split("file:function")[1])
    assert rows[0][1] == "[native]:time.sleep"
    assert sum(int(ns.replace(",", "")) for ns, _ in rows) == report["total_ns"]


def test_mine_keeps_the_natives_that_the_user_calls_and_collapse_folds_one(sh, show):
    def names(*flags):
        return {each["name"] for each in sh.report(*flags, "p")["natives"]}

    assert {"sorted", "time.sleep", "isinstance"} <= names()
    assert names("--mine") == {"range", "sorted", "time.sleep"}
    assert names("--collapse", "^sorted$") == names() - {"sorted"}
    assert re.search(
        r"1,000 +order ", show("report", "--collapse", "^sorted$", "--function", "key")
    )


def test_diff_names_the_native_and_the_gate_counts_it_with_its_caller(sh):
    record(sh, "old", 0.1)
    record(sh, "new", 0.6)
    first = json.loads(sh.run("opscope", "diff", "--json", "old", "new").stdout)["functions"][0]
    assert (first["name"], first["native"]) == ("time.sleep", True)
    failed = sh.run(
        "opscope", "diff", "--focus", "^nap$", "--fail-above", "50", "old", "new", status=1
    )
    assert "gate failed: time of what the filters keep" in failed.stderr


def test_a_profile_without_natives_is_compared_and_merged_as_one_without(sh):
    record(sh, "with", 0.1, "-m", "timed")
    record(sh, "without", 0.1, "-f", "trace")
    assert "[native]" not in sh.run("opscope", "diff", "-n", "0", "without", "with").stdout
    merged = sh.run("opscope", "report", "--json", "with", "without")
    assert "only some of the runs name their natives" in merged.stderr
    assert json.loads(merged.stdout)["natives"] is None
