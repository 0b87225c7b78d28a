"""The profiler's cost grows as the program's own does. Sizes and instruction counts show it."""

import re

import pytest

DEEP_YIELD = """
    local function walk(n) if n > 0 then walk(n - 1) %s() end end
    local co = coroutine.create(walk)
    while coroutine.resume(co, tonumber(arg[1])) do end
"""
DEEP_ERRORS = """
    local function fail() error(true) end
    local function walk(n) if n > 0 then walk(n - 1) pcall(fail) coroutine.yield() end end
    for _ in coroutine.wrap(function() walk(tonumber(arg[1])) end) do end
"""
# Stripped, so that the functions can be named only by their caller.
FIRST_CALLS = """
    local lines = {}
    for i = 1, tonumber(arg[1]) do lines[i] = ("function f%d() end f%d()"):format(i, i) end
    load(string.dump(load(table.concat(lines, "\\n")), true))()
"""


def is_linear(measure):
    small, middle, large = map(measure, [500, 1000, 2000])
    return 0 < large - middle < 2.4 * (middle - small)


@pytest.mark.parametrize("format", ["trace", "pprof"])
def test_a_stream_of_yields_from_deep_recursion_grows_linearly(lua, format):
    script = lua.script(DEEP_YIELD % "coroutine.yield")

    def size(depth):
        lua.run("-q", "-f", format, "-o", "out", lua.exe, script, depth)
        # A longer time takes more bytes in a trace, but only a number's last one is below 128.
        return sum(0 < byte < 128 for byte in (lua.sh.folder / "out").read_bytes())

    assert is_linear(size)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "code, mode",
    [(DEEP_YIELD % "coroutine.yield", "calls"), (DEEP_ERRORS, "count"), (FIRST_CALLS, "calls")],
    ids=["yields", "errors", "first calls"],
)
def test_instructions_grow_linearly(lua, code, mode):
    if code == FIRST_CALLS:
        lua.since("5.3", "stripping in string.dump")
    if lua.version in ("5.2", "5.5"):
        pytest.skip("this is slow, and the version before has the same code")

    def instructions(size):
        tool = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
        run = lua.run_alone(*tool, lua.exe, "-l", "opscope", lua.script(code), size, mode=mode)
        return int(re.search(r"Collected : (\d+)", run.stderr)[1])

    assert is_linear(instructions)


def test_a_function_is_named_by_a_call_far_into_a_long_chunk(lua):
    calls = (
        "early() t.field(1, t == 2) t:method() do local late = fs[4] late() end ;(t.x or fs[5])()"
    )
    code = f"""
        local fs = {{}}
        for i = 1, 5 do fs[i] = load("return function() end", "=" .. i)() end
        local early, t = fs[1], {{field = fs[2], method = fs[3]}}
        do local gone = 1 end {"x = 1 " * 1000} {calls}
    """
    names = set(lua.profile(code, mode="count").functions)
    assert names == {"main chunk", "early", "field", "method", "late", "<5:1>"}
