"""Coroutines, whichever library schedules them."""

import pytest

EXACT = pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls"])


@pytest.mark.parametrize(
    "mode, format",
    [("timed", "totals"), ("timed", "trace"), ("count", "totals"), ("calls", "totals")],
)
def test_the_call_after_a_resume_has_its_own_line(lua, mode, format):
    code = """
        local function f() end
        local co = coroutine.wrap(function()
          while true do
            f()
            coroutine.yield()
          end
        end)
        for _ = 1, 10 do co() end
    """
    profile = lua.profile(code, mode=mode, flags=["-f", format])
    assert (profile.calls["f"], profile.callers("f")) == (10, {("<main.lua:2>", 4)})


@EXACT
def test_yields_from_a_deep_stack_change_no_count_call_or_tree(lua, mode):
    def figures(argument):
        profile = lua.profile(lua.cases / "wander.lua", argument, mode=mode)
        calls = {
            (
                profile.name(call["caller"]),
                profile.name(call["callee"]),
                call["line"],
                call["count"],
            )
            for call in profile.json["calls"]
            if call["count"] and call["caller"] is not None
        }
        ops = {name: f["ops"] for name, f in profile.functions.items() if name != "main chunk"}
        if mode != "count":
            return calls, ops
        stacks = lua.sh.run("opscope", "convert", "-t", "folded", "-o", "-", "out").stdout
        return calls, ops, {line for line in stacks.splitlines() if ";" in line}

    assert figures("yield") == figures("stay")


@pytest.mark.parametrize("mode", ["timed", "mixed", "calls", "sample"])
def test_a_coroutine_that_yields_from_c_has_none_of_its_schedulers_time(lua, mode):
    lua.build_module("scheduler")
    code = """
        local scheduler = require "scheduler"
        local function burn(s) local t = os.clock() + s while os.clock() < t do end end
        local function task() for _ = 1, 4 do scheduler.yield() coroutine.wrap(burn)(0.02) end end
        local function loop() scheduler.drive(coroutine.create(task), 0.06) end
        coroutine.wrap(loop)()
    """
    profile = lua.profile(code, mode=mode, flags=["--clock", "cpu"])
    task, loop = (profile.functions[name]["inclusive_ns"] for name in ["task", "loop"])
    assert 0.1 < task / loop < 0.5
    assert profile.callers("burn") == {("task", 3)}
    assert mode == "sample" or profile.calls["task"] == 1


@EXACT
def test_a_resume_by_cqueues_is_not_a_call(lua, mode):
    if lua.version == "5.5":
        pytest.skip("Debian 12 has cqueues only up to Lua 5.4")
    code = """
        local cqueues = require "cqueues"
        local function leaf() end
        local function task()
          for _ = 1, 5 do
            cqueues.poll(0)
            leaf()
          end
        end
        assert(cqueues.new():wrap(task):wrap(task):loop())
    """
    profile = lua.profile(code, mode=mode)
    assert (profile.calls["task"], profile.calls["leaf"]) == (2, 10)
    assert profile.callers("leaf") == {("task", 6)}
