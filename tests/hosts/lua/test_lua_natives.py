"""C functions: their names, calls and callbacks. And the share of the garbage collector."""

import pytest

MODES = ["mixed", "count", "timed", "calls"]

WORK = """
    local json = require "dkjson"
    local function work()
      local rows = {}
      for n = 1, 300 do rows[n] = {n, ("x"):rep(n % 7) .. "\\n", {n / 3}} end
      for word in json.encode(rows, {indent = true}):gmatch("%S+") do pcall(json.decode, word) end
      json.decode(json.encode(rows))
    end
"""
UNDER_A_HOOK = """
    local counts = {}
    debug.sethook(function()
      local callee, caller = debug.getinfo(2, "fS"), debug.getinfo(3, "S")
      if callee.what == "C" and caller.what ~= "C" then
        counts[callee.func] = (counts[callee.func] or 0) + 1
      end
    end, "c")
    work()
    debug.sethook()
    counts[debug.sethook] = nil
    for _, count in pairs(counts) do print(count) end
"""


@pytest.mark.parametrize("mode", MODES)
def test_calls_agree_with_those_that_a_hook_in_lua_counts(lua, mode):
    theirs = lua.sh.run(lua.exe, lua.script(WORK + UNDER_A_HOOK)).stdout.split()
    region = 'local opscope = require "opscope" opscope.start() work() opscope.stop()'
    ours = lua.profile(WORK + region, mode=mode, flags=["--paused"]).native_calls
    ours = {name: calls for name, calls in ours.items() if not name.startswith("opscope.")}
    assert len(theirs) > 10 and {"string.gsub", "string.find", "pcall"} <= ours.keys()
    assert sorted(ours.values()) == sorted(map(int, theirs))


@pytest.mark.parametrize("mode", MODES)
def test_a_native_is_named_as_its_library_has_it(lua, mode):
    profile = lua.profile(
        """
        local up = string.upper
        alias, package.loaded.mine = type, {up = up}
        local function tail(text) return up(text) end
        local next_value = coroutine.wrap(function() while true do coroutine.yield() end end)
        for _ = 1, 100 do
          for _, callee in ipairs {up, tail, alias} do callee("a") end
          io.stdout:flush()
          next_value()
          pcall(error)
        end
        """,
        mode=mode,
    )
    assert profile.native_calls == {
        **dict.fromkeys(["ipairs", "type", "FILE*:flush", "coroutine.yield", "pcall"], 100),
        "string.upper": 200,
        "ipairs iterator": 400,
        "coroutine.wrap": 1,
        "<C function called at main.lua:8>": 100,
    }


def test_a_native_with_no_name_is_named_by_the_whole_of_a_loaded_string(lua):
    calls = lua.profile(
        "load('(...)(1/2)')(coroutine.wrap(function() end))", mode="count"
    ).native_calls
    assert calls['<C function called at [string "(...)(1/2)"]:1>'] == 1


@pytest.mark.parametrize("mode", MODES)
def test_a_callback_stays_beneath_its_native_across_a_yield(lua, mode):
    lua.since("5.2", "yield across pcall")
    lua.profile(
        """
        local function leaf() for _ = 1, 3e5 do end end
        local function body() for _ = 1, 50 do coroutine.yield() leaf() end end
        local function main() pcall(body) end
        local fiber = coroutine.create(main)
        while coroutine.resume(fiber) do end
        """,
        mode=mode,
    )
    stacks = lua.sh.run("opscope", "convert", "-t", "folded", "-o", "-", "out").stdout
    paths = {line.rsplit(" ", 1)[0] for line in stacks.splitlines() if "leaf" in line}
    assert paths == {"main chunk;coroutine.resume [native];main;pcall [native];body;leaf"}


@pytest.mark.parametrize("kind", ["incremental", "generational"])
def test_the_collector_is_seen_only_while_it_runs(wrapped_lua, kind):
    profile = wrapped_lua.profile(
        f"""
        local kept = {{}}
        for n = 1, 2e5 do kept[n] = {{}} end
        collectgarbage("{kind}")
        local function collects() for _ = 1, 60 do collectgarbage() end end
        local function computes() for _ = 1, 2e7 do end end
        collects() collectgarbage("step") computes()
        """,
        mode="mixed",
    )
    collects, computes = profile.functions["collects"], profile.functions["computes"]
    assert collects["gc_ns"] > 0.4 * collects["cpu_ns"] > 0
    assert computes["gc_ns"] < 0.1 * computes["cpu_ns"]


def test_the_collector_of_lua_5_3_is_not_measured(lua53):
    assert lua53.profile("collectgarbage()", mode="sample").json["gc_ns"] is None
