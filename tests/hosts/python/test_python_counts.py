"""Op and call counts are exact, by the word of `dis`, cProfile and Python's own hooks."""

import json

import pytest

COUNTING = ["count", "timed"]
WITH_CALLS = [*COUNTING, "calls"]

# Imports stay outside it, since what they run depends on what has been imported and compiled.
REGION = "import library, opscope\nlibrary.work()\nwith opscope.profile(): library.work()"


def counts_of(profile, keep):
    functions = profile["functions"]
    counts = {}
    for site in profile["sites"]:
        function = functions[site["function"]]
        if site["count"] and keep(function):
            key = (function["file"], function["name"], function["line"], site["offset"], site["op"])
            counts[key] = counts.get(key, 0) + site["count"]
    return counts


def in_library(function):
    modules = ("difflib", "fractions", "pprint", "textwrap", "tomllib/_parser", "contextlib")
    return function["file"].endswith(tuple(f"/{name}.py" for name in (*modules, "library")))


@pytest.mark.parametrize("mode", COUNTING)
def test_straight_code_runs_each_op_that_dis_lists_once_a_call(python, mode):
    constants = "\n".join(f"        x = {1000 + i}" for i in range(300))
    program = python.script(
        "import dis, json\n"
        "def outer(a):\n"
        "    def inner(b):\n"
        f"{constants}\n"
        "        return (lambda: b), max(a, b, x), a.real\n"
        "    return inner\n"
        "inner = outer(1)\n"
        "for i in range(100): inner(i)\n"
        "print(json.dumps([(i.offset, i.opname, i.positions.lineno)"
        " for i in dis.get_instructions(inner)]))\n"
    )
    profile = python.profile(program, mode=mode)
    listed = json.loads(profile.process.stdout)
    assert {"EXTENDED_ARG", "MAKE_CELL", "COPY_FREE_VARS", "RESUME"} <= {op for _, op, _ in listed}
    sites = profile.sites("outer.<locals>.inner")
    assert sorted((s["offset"], s["op"], s["line"], s["count"]) for s in sites) == [
        (offset, op, line or 3, 100) for offset, op, line in listed
    ]


@pytest.mark.parametrize("mode", COUNTING)
def test_branches_loops_and_exceptions_give_each_line_its_hits(python, mode):
    program = python.script(
        """
        def f(n):
            for i in range(n):
                if i % 3:
                    a = 1  # @often
                try:
                    b = 1 // (i % 10)  # @risky
                    c = 2  # @safe
                except ZeroDivisionError:
                    d = 3  # @caught
                finally:
                    e = 4
            g = 5  # @after
        f(300)
        """
    )
    profile = python.profile(program, mode=mode)
    expected = {"often": 200, "risky": 300, "safe": 270, "caught": 30, "after": 1}
    assert {mark: profile.line(program, mark)["hits"] for mark in expected} == expected
    risky = sorted((s["offset"], s["count"]) for s in profile.sites("f") if s["line"] == 6)
    assert [count for _, count in risky[-2:]] == [300, 270]  # The division, and the store.


def test_both_counting_modes_agree_on_every_site_of_library_code(python):
    python.copy_case("library.py")
    counted, timed = (
        counts_of(python.profile("-c", REGION, mode=mode, flags=["--paused"]), in_library)
        for mode in COUNTING
    )
    names = {name for _, name, *_ in counted}
    assert {"numbers", "loads", "unified_diff", "TextWrapper.wrap", "Fraction._add"} <= names
    assert counted == timed


def test_both_counting_modes_agree_around_exceptions_and_generators(python):
    program = python.case("unwinding.py")
    counted, timed = (
        counts_of(python.profile(program, mode=mode), lambda each: each["file"] == str(program))
        for mode in COUNTING
    )
    assert counted == timed
    closed = {op for _, name, _, _, op in counted if name == "closed_while_delegating"}
    assert "SEND" in closed and "JUMP_BACKWARD_NO_INTERRUPT" not in closed


def test_op_counts_match_a_hook_written_in_python(python):
    python.copy_case("library.py")
    hook = """
        import collections, json, sys, library
        seen = collections.Counter()
        def note(code, offset):
            seen[code.co_filename, code.co_qualname, code.co_firstlineno, offset] += 1
        def trace(frame, event, argument):
            frame.f_trace_opcodes = True
            if event == "opcode":
                note(frame.f_code, frame.f_lasti)
            return trace
        library.work()
        if monitoring := getattr(sys, "monitoring", None):
            monitoring.use_tool_id(0, "test")
            monitoring.register_callback(0, monitoring.events.INSTRUCTION, note)
            monitoring.set_events(0, monitoring.events.INSTRUCTION)
        else:
            sys.settrace(trace)
        library.work()
        print(json.dumps(list(dict(seen).items())))
    """
    seen = json.loads(python.run(python.script(hook)).stdout)
    seen = {tuple(key): count for key, count in seen if in_library({"file": key[0]})}
    ours = counts_of(python.profile("-c", REGION, flags=["--paused"]), in_library)

    prefixes = {(*key[:3], key[3] + 2) for key in ours if key[4] == "EXTENDED_ARG"}
    derived = {"RESUME", "MAKE_CELL", "COPY_FREE_VARS", "RETURN_GENERATOR"}
    prefixes |= {(*key[:3], key[3] + 2) for key in ours if key[4] == "RETURN_GENERATOR"}
    # From 3.15, a generator expression gets its iterator before it starts.
    starts = {key[:3]: key[3] for key in ours if key[4] == "RETURN_GENERATOR"}
    prefixes |= {key[:4] for key in ours if key[3] < starts.get(key[:3], 0)}
    shown = {}
    for key, count in ours.items():
        if key[4] not in derived and (key[:4] in seen or key[:4] not in prefixes):
            shown[key[:4]] = shown.get(key[:4], 0) + count
    assert len(seen) > 2000
    assert shown == seen


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_call_counts_match_cprofile(python, mode):
    python.copy_case("library.py")
    peer = """
        import cProfile, json, library
        library.work()
        with cProfile.Profile() as profiler:
            library.work()
        entries = [(e.code, e.callcount) for e in profiler.getstats() if type(e.code) is not str]
        resumable = 0x20 | 0x80 | 0x200  # cProfile counts each resume as a call.
        print(json.dumps([(c.co_filename, c.co_qualname, c.co_firstlineno, n)
                          for c, n in entries if not c.co_flags & resumable]))
    """
    expected = {
        (file, name, line): count
        for file, name, line, count in json.loads(python.run(python.script(peer)).stdout)
        if in_library({"file": file})
    }
    profile = python.profile("-c", REGION, mode=mode, flags=["--paused"])
    ours = {(f["file"], f["name"], f["line"]): f["calls"] for f in profile["functions"]}
    assert len(expected) > 50
    assert {key: ours.get(key) for key in expected} == expected


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_a_generator_counts_one_call_however_it_ends(python, mode):
    program = python.script(
        """
        def tidy(): pass
        def after(): pass
        def inner():
            try:
                yield 1
                yield 2
            except KeyError:
                return
            finally:
                tidy()
        def outer():
            yield from inner()
            after()
            yield 3
        for _ in range(20):
            list(outer())
            closed = outer(); next(closed); closed.close()
            thrown = outer(); next(thrown); assert thrown.throw(KeyError()) == 3
            dropped = outer(); next(dropped); del dropped
            outer()
        """
    )
    profile = python.profile(program, mode=mode)
    expected = {"outer": 80, "inner": 80, "tidy": 80, "after": 40}
    assert {name: profile.calls(name) for name in expected} == expected
    assert profile.callers("tidy") == {"inner"}
    assert profile.callers("after") == {"outer"}


@pytest.mark.parametrize("mode", COUNTING)
def test_ops_that_run_python_code_are_escapes_and_calls_are_not(python, mode):
    program = python.script(
        """
        class Odd:
            def __getattr__(self, name): return 1
            def __getitem__(self, key): return 1
            def __add__(self, other): return NotImplemented
            @property
            def size(self): return 1
        class Other:
            def __radd__(self, other): return 1
        def items():
            yield 1
        def f(odd, table):
            odd.missing
            odd.size
            table[0]
            odd + Other()
            sorted([1, 2], key=lambda x: x)
            for _ in items(): pass
        for i in range(200):
            f(Odd(), Odd() if i < 150 else [0])
        """
    )
    sites = python.profile(program, mode=mode).sites("f")
    escapes = {site["line"]: (site["escapes"], site["count"]) for site in sites if site["escapes"]}
    assert escapes == {12: (200, 200), 13: (200, 200), 14: (150, 200), 15: (200, 200)}


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_code_at_a_reused_address_is_not_taken_for_the_old(python, mode):
    program = python.script(
        """
        for i in range(150):
            exec(f"def f{i}(): pass\\nfor _ in range({i + 1}): f{i}()", {})
        """
    )
    profile = python.profile(program, mode=mode)
    assert [profile.calls(f"f{i}") for i in range(150)] == list(range(1, 151))


def test_executed_text_is_named_for_its_origin_and_can_be_annotated(python):
    program = python.script(
        """
        exec("def first(): return 'one'")
        exec("def second(): return 'two'")
        early, late = (compile(f"def {name}(): pass", "<made>", "exec") for name in ("early", "x"))
        exec(early)
        first(), second(), early()
        """
    )
    profile = python.profile(program)
    assert profile.function("first")["file"] == f"<string> ({program}:1)"
    assert profile.function("early")["file"] == "<made>"
    listing = python.sh.run("opscope", "annotate", "--function", "second", "out").stdout
    assert "return 'two'" in listing


def test_odd_names_stay_text(python):
    profile = python.profile(python.case("html_text.py"), mode="timed")
    expected = {"render": 4, "<lambda>": 4, "</script><i>tilt</i>": 1}
    assert {name: profile.calls(name) for name in expected} == expected

    names = ["größe", "名前", "\U0001f600", "a\nb"]
    program = python.script(
        f"""
        def f(): pass
        for name in {ascii(names)} + ["\\udcff", "\\ud800"]:
            exec(f.__code__.replace(co_qualname=name))
        """
    )
    profile = python.profile(program)
    assert [profile.calls(name) for name in names] == [1] * 4
    assert sum(each["file"] == str(program) for each in profile["functions"]) == 7
