"""Builtins, methods, types and the functions of extensions: their names, calls and callbacks."""

import collections
import json
import re

import pytest

MODES = ["count", "timed", "calls"]

REAL_WORK = """
    import argparse, ast, difflib, inspect, json, pprint, sqlite3, textwrap, zlib
    text = inspect.getsource(textwrap)
    def work():
        ast.unparse(ast.parse(text))
        pprint.pformat(json.loads(json.dumps(text.split(), indent=1)))
        list(difflib.unified_diff(text.splitlines(), text.upper().splitlines()[::2]))
        argparse.ArgumentParser(description=text.replace("%", "")).format_help()
        with sqlite3.connect(":memory:") as base:
            base.execute("select ?", [zlib.compress(text.encode())]).fetchall()
        base.close()
    work()
"""
UNDER_CPROFILE = """
    import cProfile
    with cProfile.Profile() as profile:
        work()
    stats = [each for each in profile.getstats() if isinstance(each.code, str)]
    print(json.dumps([(each.code, each.callcount) for each in stats]))
"""
UNDER_OPSCOPE = """
    import opscope
    with opscope.profile():
        work()
"""


def natives_called_by(profile, function):
    calls = collections.Counter()
    for native in profile["natives"]:
        for caller in native["callers"]:
            if profile["functions"][caller["function"]]["name"] == function:
                calls[native["name"]] += caller["calls"]
    return calls


def test_calls_agree_with_cprofiles(python):
    theirs = collections.Counter()
    seed = {"PYTHONHASHSEED": "1"}
    listing = python.run(python.script(REAL_WORK + UNDER_CPROFILE), env=seed).stdout
    for name, calls in json.loads(listing):
        theirs[re.search(r"method '?(?:\w+\.)*(\w+)|function (\w+)", name)[1] or name] += calls
    ours = collections.Counter()
    program = python.script(REAL_WORK + UNDER_OPSCOPE)
    for name, calls in python.profile(program, flags=["--paused"], env=seed).native_calls.items():
        ours[name.split(".")[-1]] += calls
    # Those of the two profilers themselves.
    for name in ("disable", "__exit__"):
        del theirs[name]
    assert len(theirs) > 40 and theirs.total() > 20_000
    assert {name: ours[name] for name in theirs} == theirs


@pytest.mark.parametrize("mode", MODES)
def test_a_native_has_one_name_however_it_is_called(python, mode):
    program = python.script(
        """
        import zlib
        class Stack(list): pass
        def spin(items, stack):
            append = items.append
            for n in range(3000):
                items.append(n); append(n); list.append(items, n); stack.append(n); append(*[n])
                zlib.crc32(b""); zlib.compress(b"", level=1); dict.fromkeys(""); {}.fromkeys("")
        spin([], Stack())
        """
    )
    expected = {
        "list.append": 15000,
        "dict.fromkeys": 6000,
        "zlib.crc32": 3000,
        "zlib.compress": 3000,
    }
    calls = natives_called_by(python.profile(program, mode=mode), "spin")
    assert calls.items() >= expected.items() and calls.keys() - expected.keys() <= {"range"}


@pytest.mark.parametrize("mode", MODES)
def test_one_site_may_call_natives_and_python_in_turn(python, mode):
    if python.is_hooked and python.minor == 11 and mode == "calls":
        pytest.skip("a profile function is told only of builtin functions and methods")
    program = python.script(
        """
        import functools, operator
        def plain(x): pass
        class Class:
            def __init__(self, x): pass
            def __call__(self, x): pass
        callees = [plain, ascii, frozenset, Class, Class(0), operator.itemgetter(0), "a".__add__,
                   functools.partial(plain), str.__len__]
        def call(callee): callee("a")
        for callee in callees:
            for _ in range(500): call(callee)
        for callee in callees * 500: call(callee)
        """
    )
    called = natives_called_by(python.profile(program, mode=mode), "call")
    names = "ascii frozenset str.__add__ str.__len__ operator.itemgetter.__call__"
    assert called == dict.fromkeys([*names.split(), "functools.partial.__call__"], 1000)


def test_natives_are_found_in_handlers_generators_and_deep_expressions(python):
    program = python.script(
        """
        import contextlib
        def generator():
            with contextlib.suppress(KeyError):
                try:
                    yield [1, 2, (3, ord((yield ord("a")) or "b"))]
                    raise KeyError
                except* ValueError:
                    pass
                finally:
                    yield {ord(each) for each in "ab" if ord(each)}
        async def inner(): return ord("a")
        async def outer(): return [ord("a"), await inner(), ord("a")]
        def matcher(x):
            match x:
                case [a, *_] if ord(a): return 1 < ord(a) < ord("z")
        for _ in range(100):
            list(generator()); list(outer().__await__()); matcher(["a"])
        """
    )
    assert python.profile(program).native_calls["ord"] == 100 * (6 + 3 + 3)


def test_the_functions_of_numpy_and_ctypes_are_named_one_by_one(each_python):
    each_python.require("numpy")
    program = each_python.script(
        """
        import ctypes, numpy, opscope
        libc, values = ctypes.CDLL(None), numpy.arange(5)
        with opscope.profile():
            for callee in [numpy.add, numpy.maximum] * 50:
                callee(values, values).argsort()
            for callee in [libc.getpid, libc.getuid] * 50:
                callee()
        """
    )
    calls = each_python.profile(program, flags=["--paused"]).native_calls
    names = "numpy.add numpy.maximum ctypes.getpid ctypes.getuid".split()
    assert calls.items() >= {**dict.fromkeys(names, 50), "numpy.ndarray.argsort": 100}.items()


@pytest.mark.parametrize("mode", MODES)
def test_a_callback_lies_beneath_its_native_and_a_later_call_does_not(python, mode):
    program = python.script(
        """
        def key(x): return x
        def main():
            for callee in [lambda *_, key: key(0), sorted, max] * 100:
                callee([1, 2], key=key)
        main()
        """
    )
    profile = python.profile(program, mode=mode)
    assert profile.callers("key") == {"main", "main.<locals>.<lambda>"}
    text = python.sh.run("opscope", "report", "--function", "key", "out").stdout
    rows = re.findall(r"(\d+) +(\S+(?: \[native\])?) +\S+program.py:[34]", text)
    assert {name: int(calls) for calls, name in rows} == {
        "sorted [native]": 200,
        "max [native]": 200,
        "main.<locals>.<lambda>": 100,
    }
