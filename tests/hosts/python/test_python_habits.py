"""Regions with profiles of their own: from code, in pytest and in a notebook."""

import html
import json
import re
import shutil

import pytest

WORK = "def work(n):\n    return sum(i for i in range(n))\n"


def calls(report, name):
    return sum(each["calls"] for each in report["functions"] if each["name"] == name)


@pytest.fixture
def system(sh):
    """Runs Debian's Python, which has pytest and Jupyter."""
    if not list(sh.build.glob("hosts/python/_opscope.*.so")):
        pytest.skip("the Python host is not built")

    def run(*words, env=None, **options):
        return sh.run(
            "/usr/bin/python3",
            *words,
            env={"PYTHONPATH": str(sh.build / "hosts/python"), **(env or {})},
            **options,
        )

    return run


def test_each_recording_has_a_profile_of_its_own(python):
    script = WORK + (
        "import contextlib, json, os, opscope\n"
        "with opscope.record('a.opscope') as first:\n"
        "    work(1); work(2)\n"
        "work(3)\n"
        "with contextlib.ExitStack() as stack:\n"
        "    second = stack.enter_context(opscope.record())\n"
        "    with opscope.record('inner.opscope'):\n"
        "        work(4)\n"
        "    if os.fork() == 0:\n"
        "        work(5); work(5); os._exit(0)\n"
        "    os.wait()\n"
        "found = [first.summary, second.report(), str(second.path), second.html()[:200]]\n"
        "print(json.dumps(found))\n"
    )
    done = python.run(python.script(script), env=python.direct)
    summary, second, path, page = json.loads(done.stdout)
    first = python.sh.report("a.opscope")
    assert [calls(each, "work") for each in (first, second, python.sh.report("inner.opscope"))] == [
        2,
        3,
        1,
    ]
    assert {each["file"].rpartition("/")[2] for each in first["functions"]} == {"program.py"}
    assert {each["name"] for each in first["natives"]} == {"range", "sum"}
    assert "work" in summary and "<!doctype html>" in page.lower() and done.stderr == ""
    assert sorted(each.name for each in python.sh.folder.iterdir()) == [
        "a.opscope",
        "inner.opscope",
        "program.py",
    ]
    assert python.sh.run("test", "-e", path, status=1)


def test_a_recording_keeps_its_profile_and_the_exception_when_its_block_fails(each_python):
    script = WORK + "import opscope\nwith opscope.record('a', 'mode=count'):\n    work(1) / 0\n"
    done = each_python.run(each_python.script(script), env=each_python.direct, status=1)
    assert done.stderr.endswith("ZeroDivisionError: division by zero\n")
    assert each_python.sh.report("a")["mode"] == "count"


def test_a_recording_works_under_a_run(each_python):
    script = WORK + "import opscope\nwork(1)\nwith opscope.record('a'):\n    work(1)\n"
    assert each_python.profile(each_python.script(script)).calls("work") == 2
    assert calls(each_python.sh.report("a"), "work") == 1


@pytest.mark.parametrize(
    "first, later, said",
    [
        (
            "profile('format=totals')",
            "profile('mode=count')",
            "the options 'mode=count' are ignored",
        ),
        ("profile('format=totals')", "profile('output=b')", "the options 'output=b' are ignored"),
        (
            "profile('format=totals')",
            "profile('colour=red')",
            "the options 'colour=red' are ignored",
        ),
        ("profile('mode=count')", "profile('format=totals,mode=count')", None),
        ("record()", "record(options='mode=calls')", "the options 'mode=calls' are ignored"),
        ("record()", "profile()", "is not kept"),
    ],
)
def test_a_later_regions_options_hold_or_are_warned_of_once(each_python, first, later, said):
    script = f"import opscope\nwith opscope.{first}: pass\n" + f"with opscope.{later}: pass\n" * 2
    stderr = each_python.run(each_python.script(script), env=each_python.direct).stderr
    assert stderr.count(said) == 1 if said else stderr == ""


def test_a_decorated_async_generator_stays_one_and_is_warned_of(each_python):
    script = (
        "import inspect, opscope\n"
        "@opscope.profile()\n"
        "async def rows(): yield 1\n"
        "assert inspect.isasyncgenfunction(rows)\n"
    )
    done = each_python.run(each_python.script(script), env=each_python.direct)
    assert "rows is an async generator" in done.stderr


def test_a_recording_after_pprof_text_says_what_to_do(each_python):
    script = "import opscope\nwith opscope.profile(): pass\nopscope.record()\n"
    assert (
        "give format=totals"
        in each_python.run(each_python.script(script), env=each_python.direct, status=1).stderr
    )


@pytest.mark.parametrize("options, times", [("", 1), ("format=pprof", 0)])
def test_a_default_stream_that_grows_large_says_once_how_to_get_totals(system, options, times):
    script = f"import opscope\nwith opscope.profile('{options}'):\n    for _ in range(800000): pass"
    assert (
        system("-c", script, env={"OPSCOPE_OUTPUT": "/dev/null"}).stderr.count(
            "give the option format=totals"
        )
        == times
    )


TESTS = (
    WORK
    + """
import unittest, pytest
def in_fixture(): pass
@pytest.fixture
def number(): in_fixture(); yield SIZE; in_fixture()
@pytest.mark.parametrize("factor", [1, 2, 3])
def test_plain(number, factor): assert work(number * factor)
def test_failing(): assert work(2) == 0
class Old(unittest.TestCase):
    def setUp(self): in_fixture()
    def test_method(self): work(2)
class Awaiting(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self): in_fixture()
    async def test_coroutine(self): work(2)
    def test_method(self): work(2)
"""
)


@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_pytest_records_only_the_bodies_and_so_the_gate_sees_a_regression(sh, system, flags):
    for name, size in [("base", 100), ("same", 100), ("new", 110)]:
        sh.write("test_it.py", TESTS.replace("SIZE", str(size)))
        env = {"OPSCOPE_MODE": "count", "OPSCOPE_OUTPUT": name}
        said = system(
            "-m", "pytest", "-p", "opscope_pytest", "--opscope", *flags, env=env, status=1
        ).stdout
        assert "1 failed, 6 passed" in said and f"opscope report {sh.folder / name}" in said
    report = sh.report("new")
    assert (calls(report, "work"), calls(report, "in_fixture")) == (7, 0)
    sh.run("opscope", "diff", "--fail-above", "0", "base", "same")
    sh.run("opscope", "diff", "--fail-above", "3", "base", "new", status=1)


THREADED_TESTS = (
    WORK
    + """
import _thread, threading, time, pytest
@pytest.mark.parametrize("number", range(40))
def test_waiting(number): time.sleep(0.005)  # Meanwhile xdist sends further tests.
def test_with_threads():
    for start in (lambda f: threading.Thread(target=f).start(), lambda f: _thread.start_new(f, ())):
        done = threading.Event()
        start(lambda: (work(1), done.set()))
        done.wait()
"""
)


@pytest.mark.parametrize("mode", ["count", "sample"])
def test_pytest_leaves_out_the_threads_of_xdist_but_not_those_of_a_test(sh, system, mode):
    sh.write("test_it.py", THREADED_TESTS)
    env = {"OPSCOPE_MODE": mode, "OPSCOPE_OUTPUT": "p"}
    system("-m", "pytest", "-p", "opscope_pytest", "--opscope", "-n", "2", env=env)
    report = sh.report("p")
    names = [each["name"] for each in report["functions"]]
    assert "test_waiting" in names and "BaseGateway._thread_receiver" not in names
    assert mode == "sample" or calls(report, "work") == 2


@pytest.mark.parametrize("output, said", [("nowhere/p", "no such folder"), (".", "is a folder")])
def test_a_profile_that_cannot_be_written_is_refused_before_the_work(sh, system, output, said):
    sh.write("test_it.py", "def test_it(): open('ran', 'w')\n")
    words = "-m", "pytest", "-p", "opscope_pytest", "--opscope"
    assert said in system(*words, env={"OPSCOPE_OUTPUT": output}, status=4).stderr
    script = f"import opscope\nwith opscope.record({output!r}): open('ran', 'w')"
    assert said in system("-c", script, status=1).stderr
    assert not (sh.folder / "ran").exists()


def test_a_region_works_on_an_exit_stack(each_python):
    script = WORK + (
        "import contextlib, opscope\n"
        "with contextlib.ExitStack() as stack:\n"
        "    stack.enter_context(opscope.profile('format=totals,output=a'))\n"
        "    work(1)\n"
        "work(1)\n"
    )
    each_python.run(each_python.script(script), env=each_python.direct)
    assert calls(each_python.sh.report("a"), "work") == 1


def test_a_notebook_shows_a_summary_and_a_page_for_each_cell(sh, system):
    cells = [
        "%load_ext opscope\n" + WORK,
        "%%opscope one.opscope\nx = work(10)\nwork(3)",
        "%%opscope two.opscope\nx / 0",
    ]
    script = f"""
import json, nbclient, nbformat
book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in {cells!r}])
nbclient.NotebookClient(book, allow_errors=True).execute()
print(json.dumps([cell.outputs for cell in book.cells]))
"""
    _, one, two = json.loads(system("-c", script).stdout)
    assert [each["output_type"] for each in one] == ["stream", "display_data", "execute_result"]
    assert "elapsed" in one[0]["text"] and one[2]["data"]["text/plain"] == "3"
    page = html.unescape(
        re.fullmatch(r'(?s)<iframe [^>]*srcdoc="([^"]*)".*', one[1]["data"]["text/html"])[1]
    )
    page = page.replace('<base href="about:srcdoc">', "")
    assert page == sh.run("opscope", "convert", "-t", "html", "-o", "-", "one.opscope").stdout
    assert two[-1]["ename"] == "ZeroDivisionError"
    assert [calls(sh.report(name), "work") for name in ("one.opscope", "two.opscope")] == [2, 0]
    assert "x = work(10)" in sh.run("opscope", "annotate", "--metric", "ops", "one.opscope").stdout


def test_an_installed_copy_does_not_tell_debians_python_to_run_pip_which_would_refuse(sh, system):
    shutil.copytree(sh.build / "hosts/python/boot", sh.folder / "lib/opscope/python/boot")
    env = {"PYTHONPATH": str(sh.folder / "lib/opscope/python/boot")}
    assert "run: /usr/bin/python3 -m venv " in system("-c", "pass", env=env, status=1).stderr
    system("-m", "venv", "--without-pip", "own")
    said = sh.run("own/bin/python3", "-c", "pass", env=env, status=1).stderr
    assert said.endswith("own/bin/python3 -m pip install .\n")


def test_our_m_is_not_mistaken_for_pythons(sh):
    said = sh.run("opscope", "run", "-q", "-m", "pytest", "-x", "tests", status=1).stderr
    assert "opscope run -q python3 -m pytest -x tests" in said
