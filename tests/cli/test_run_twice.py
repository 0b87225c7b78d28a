"""Under the hook, mode mixed is two runs that make one profile."""

import os

import pytest

PROGRAM = """
import sys, time
def work():
    time.sleep(0.02)
for line in sys.stdin:
    work()
    print(line, end="")
"""
RUN = "opscope run -m mixed --method hook -o p a.py"


@pytest.fixture(autouse=True)
def python_host(build):
    if not any(build.glob("hosts/python/**/*.so")):
        pytest.skip("the Python host is not built")


def work(sh):
    return next(each for each in sh.report("p")["functions"] if each["name"].endswith("work"))


@pytest.mark.parametrize(
    "line",
    [f"tail -n +2 in | {RUN}", f"{{ read -r heading; {RUN}; }} < in"],
    ids=["pipe", "file"],
)
def test_both_runs_read_the_same_input_and_are_counted_once(sh, line):
    sh.write("a.py", PROGRAM)
    sh.write("in", "heading\n1\n2\n3\n")
    done = sh.run("sh", "-c", line)
    assert done.stdout == "1\n2\n3\n" * 2
    assert "twice" in done.stderr
    assert sh.report("p")["mode"] == "mixed"
    assert work(sh)["calls"] == 3 and work(sh)["inclusive_ns"] > 0
    assert sorted(path.name for path in sh.folder.iterdir()) == ["a.py", "in", "p"]


def test_a_pipe_that_never_ends_holds_up_neither_run(sh):
    sh.write("a.py", "print(input())")
    reader, writer = os.pipe()
    os.write(writer, b"one\n")
    assert sh.run(*RUN.split(), stdin=reader).stdout == "one\none\n"
    os.close(reader)
    os.close(writer)


def test_a_program_is_never_run_twice_unasked(sh):
    sh.write("a.py", "print(1)")
    assert sh.run("opscope", "run", "a.py").stdout == "1\n"
    assert sh.run("opscope", "run", "--method", "hook", "a.py").stdout == "1\n"
    sh.run(*RUN.split())
    before = (sh.folder / "p").read_bytes()
    done = sh.run("opscope", "run", "--method", "hook", "--append", "-o", "p", "a.py", status=1)
    assert done.stdout == "" and "give -m mixed" in done.stderr
    assert (sh.folder / "p").read_bytes() == before


@pytest.mark.parametrize("first, second", [("hook", "auto"), ("auto", "hook")])
def test_one_run_and_two_runs_are_appended_to_each_other(sh, first, second):
    sh.write("a.py", "def work(): pass\nwork()")
    for method in (first, second):
        sh.run("opscope", "run", "--append", "-m", "mixed", "--method", method, "-o", "p", "a.py")
    sh.run("opscope", "run", "--append", "-o", "p", "a.py")
    assert (sh.report("p")["mode"], work(sh)["calls"]) == ("mixed", 3)


def test_a_killed_run_is_not_repeated_and_keeps_its_counts(sh):
    sh.write(
        "a.py", "import os\ndef work(): print(1, flush=True)\nwork(); os.kill(os.getpid(), 15)"
    )
    done = sh.run(*RUN.split(), status=-15)
    assert (done.stdout, work(sh)["calls"]) == ("1\n", 1)
    assert "no second run" in done.stderr


def test_runs_that_end_differently_are_pointed_out(sh):
    sh.write("a.py", "import os; os.mkdir('made')")
    assert "run 1 ended with status 0 and run 2 with 1" in sh.run(*RUN.split(), status=1).stderr
