"""The dispatch wrapper against the hook, which is its oracle, and how the method is chosen."""

import pytest
from profiled import exact_figures

# The first round imports, compiles and warms up, so that the second runs specialised ops.
REGION = "import library, opscope\nlibrary.work()\nwith opscope.profile(): library.work()"

# Each loop runs long enough to be specialised, and is then given operands that miss.
SPECIALISED = """
    class Point:
        def __init__(self, x): self.x = x
        def __getitem__(self, key): return key
        @property
        def double(self): return self.x * 2
        def scale(self, by=2): return self.x * by
    def numbers(n):
        yield from range(n)
    def append(text, items, part):
        for _ in range(3):
            text += part
            items.append(len(text))
        return text
    def branch(a, b):
        if a < b:
            return 1
        while a is not None and a > b:
            a = None
        return isinstance(a, str) or type(b)
    def objects(point, items):
        first, second = items
        return point.x, point.double, point[0], point.scale(), sum(numbers(2)), tuple(items)
    for i in range(600):
        late = i > 300 and i % 2
        append(b"a" if late else "a", [], b"b" if late else "b")
        branch(*(("a", "b") if late else (i % 3, 1)))
        objects(Point(1.5 if late else i), iter("ab") if late else (1, 2))
        for _ in numbers(2) if late else [1]:
            pass
"""


@pytest.fixture
def python(each_python):
    return each_python


def of_file(figures, ending):
    """Start-up differs with the method, so only the program's own functions are compared."""
    return {
        "sites": {key: n for key, n in figures["sites"].items() if key[0][1].endswith(ending)},
        "calls": {call for call in figures["calls"] if call[2][1].endswith(ending)},
    }


def both_methods(python, *arguments, **options):
    profiles = [
        python.profile(*arguments, method=method, env={"PYTHONHASHSEED": "0"}, **options)
        for method in ("wrapper", "hook")
    ]
    assert [each["method"] for each in profiles] == ["wrapper", "hook"]
    return profiles


@pytest.mark.parametrize(
    "mode, format",
    [("count", "totals"), ("timed", "totals"), ("calls", "totals"), ("timed", "trace")],
)
def test_the_methods_agree_on_library_code(python, mode, format):
    python.copy_case("library.py")
    wrapped, hooked = both_methods(
        python, "-c", REGION, mode=mode, flags=["--paused", "-f", format]
    )
    assert len(wrapped["functions"]) > 50
    assert exact_figures(wrapped) == exact_figures(hooked)


@pytest.mark.parametrize("mode", [None, "count", "timed"])
def test_specialised_ops_count_as_the_plain_ones_that_they_replace(python, mode):
    program = python.script(SPECIALISED)
    wrapped = python.profile(program, mode=mode)
    hooked = python.profile(program, method="hook")
    assert len({form for site in wrapped["sites"] for form in site["forms"]}) > 25
    assert of_file(exact_figures(wrapped), program.name) == of_file(
        exact_figures(hooked), program.name
    )


def test_the_program_keeps_its_specialised_ops(python):
    listing = "import dis; print([i.opname for i in dis.get_instructions(append, adaptive=True)])"
    program = python.script(f"{SPECIALISED}    {listing}")
    plain = python.run(program).stdout
    assert "_LIST_APPEND" in plain
    assert python.profile(program, mode=None).process.stdout == plain


def test_only_the_wrapper_sees_inside_a_trace_function(python):
    program = python.script(
        """
        import sys
        def work(): pass
        def watch(frame, event, argument): pass
        sys.setprofile(watch)
        work()
        sys.setprofile(None)
        """
    )
    wrapped, hooked = both_methods(python, program)
    assert (wrapped.calls("watch"), wrapped.process.stderr) == (3, "")
    assert hooked.calls("watch") == 0 and "is not recorded" in hooked.process.stderr


def test_the_table_is_put_back_when_recording_stops(python):
    program = python.script(
        """
        import opscope
        def has_stubs():
            "Whether the interpreter's data points to code that is in no file."
            with open("/proc/self/maps") as maps:
                rows = [line.split() for line in maps]
            assert not [row for row in rows if row[1].startswith("rwx")]
            spans = [(range(*(int(n, 16) for n in r[0].split("-"))), r[1], r[-1]) for r in rows]
            made = [span for span, rights, name in spans if "x" in rights and name == "0"]
            found = 0
            with open("/proc/self/mem", "rb", 0) as memory:
                for span, rights, name in spans:
                    if "x" not in rights and ("/bin/python" in name or "/libpython" in name):
                        memory.seek(span.start)
                        words = set(memoryview(memory.read(len(span))).cast("Q"))
                        found += sum(len(words.intersection(each)) for each in made)
            return found > 100
        with opscope.profile():
            pass
        for _ in range(2):
            print(opscope.profile()(has_stubs)(), has_stubs())
        """
    )
    profile = python.profile(program, mode=None, flags=["--paused"])
    assert profile.process.stdout == "True False\n" * 2
    assert profile.calls("has_stubs") == 2


def test_code_that_is_compiled_again_and_again_does_not_grow_the_profile(python):
    def size_after(rounds):
        program = f"for _ in range({rounds}): eval('[x * 2 for x in range(20)]')"
        python.profile("-c", program)
        return (python.sh.folder / "out").stat().st_size

    assert size_after(20_000) < size_after(100) + 100_000


def test_a_killed_run_keeps_its_counts_and_the_time_of_the_op_that_hung(python):
    program = python.script(
        """
        import os, subprocess
        def work(): pass
        for _ in range(1000): work()
        subprocess.run(["sh", "-c", f"sleep 0.5; kill -9 {os.getpid()}"])
        """
    )
    profile = python.profile(program, mode=None, status=None)
    assert (profile["complete"], profile.calls("work")) == (False, 1000)
    assert profile.function("Popen.wait")["inclusive_ns"] > 0.3e9


def assert_falls_back(python, reason, env):
    program = python.script("def work(): pass\nfor _ in range(5000): work()\nprint('ran')")
    profile = python.profile(program, mode=None, env=env)
    assert (profile["mode"], profile["method"], profile.calls("work")) == ("timed", "hook", 5000)
    header = " ".join(python.sh.run("opscope", "report", "out").stdout.split())
    assert f"The hook took over from the wrapper: {reason}" in header
    command = ["opscope", "run", "--method", "wrapper", python.path, program]
    done = python.sh.run(*command, env=env, status=1)
    assert f"because {reason}" in done.stderr and not done.stdout


def test_with_the_jit_on_the_hook_takes_over(python):
    env = {"PYTHON_JIT": "1"}
    ask = "import sys; print(hasattr(sys, '_jit') and sys._jit.is_enabled())"
    if python.run("-c", ask, env=env).stdout != "True\n":
        pytest.skip("this Python does not say that it has a JIT")
    assert_falls_back(python, "Python's JIT is on", env)


def test_where_no_code_may_be_made_the_hook_takes_over(python):
    python.sh.run("gcc", "-shared", "-fPIC", python.case("no_new_code.c"), "-o", "no_new_code.so")
    env = python.sh.preloading(python.sh.folder / "no_new_code.so")
    assert_falls_back(python, "the system forbids making code at run time", env)
