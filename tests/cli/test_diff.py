"""`opscope diff` finds a change in a real program, and gates on the part that the user picks."""

import json

import pytest

# The test runner does most of the work.
TESTS = """\
import difflib, unittest

def check(text):
    {check}
    return len(text)

def load():
    return sum(check("abc" * n) for n in range({rounds}))

class Tests(unittest.TestCase):
    def test_load(self):
        load()

unittest.main()
"""
COSTLY = "difflib.SequenceMatcher(None, text, text[::-1]).ratio()"


@pytest.fixture
def record(sh):
    if not any((sh.build / "hosts/python").glob("*.so")):
        pytest.skip("the Python host is not built")

    def run(name, check="pass", rounds=100):
        sh.write("tests.py", TESTS.format(check=check, rounds=rounds))
        flags = ["-q", "-m", "count", "-o", name]
        sh.run("opscope", "run", *flags, "python3", "tests.py", env={"PYTHONHASHSEED": "0"})

    return run


def changes(sh, *flags, status=0):
    return json.loads(
        sh.run("opscope", "diff", "--json", *flags, "old", "new", status=status).stdout
    )


def test_a_removed_call_is_found_in_the_function_that_made_it(sh, record):
    record("old", COSTLY, rounds=20)
    record("new", rounds=20)
    assert changes(sh)["functions"][0]["file"].endswith("difflib.py")
    mine = changes(sh, "--mine")
    assert mine["functions"][0]["name"] == "check"
    assert (mine["lines"][0]["line"], mine["lines"][0]["function"]) == (4, "check")
    inclusive = changes(sh, "--sort", "inclusive", "--focus", "tests.py")
    saved = {row["name"]: row["old"] - row["new"] for row in inclusive["functions"]}
    assert saved["check"] == saved["load"] == mine["total"]["old"] - mine["total"]["new"]
    assert "lines" not in inclusive


@pytest.mark.parametrize(
    "flags",
    [["--focus", "^(check|load)"], ["--focus", "^test_|\\.test_", "--sort", "inclusive"]],
    ids=["self", "inclusive"],
)
def test_the_gate_judges_what_the_filters_keep(sh, record, flags):
    record("old")
    record("new", rounds=157)
    assert changes(sh, "--fail-above", "2")["gate"]["passed"]
    narrowed = changes(sh, "--fail-above", "2", *flags, status=1)
    assert not narrowed["gate"]["passed"]
    assert narrowed["total"]["new"] / narrowed["total"]["old"] == pytest.approx(1.57, abs=0.02)


def test_a_gate_whose_filters_keep_nothing_fails(sh, record):
    record("old")
    done = sh.run("opscope", "diff", "--fail-above", "2", "--focus", "^$", "old", "old", status=1)
    assert "the filters keep nothing" in done.stderr


@pytest.mark.parametrize(
    "view, table, keys", [("op", "opcodes", ["name"]), ("pair", "pairs", ["first", "second"])]
)
def test_ops_and_pairs_change_as_the_two_reports_say(sh, record, view, table, keys):
    record("old", COSTLY, rounds=5)
    record("new", "text.upper()", rounds=7)
    old, new = (
        {tuple(row[key] for key in keys): row["count"] for row in sh.report(name)[table]}
        for name in ("old", "new")
    )
    expected = {key: (old.get(key, 0), new.get(key, 0)) for key in {*old, *new}}
    rows = changes(sh, "--by", view)[table]
    assert {tuple(row[key] for key in keys): (row["old"], row["new"]) for row in rows} == {
        key: counts for key, counts in expected.items() if counts[0] != counts[1]
    }
    assert rows[0][keys[0]] in sh.run("opscope", "diff", "--by", view, "old", "new").stdout
