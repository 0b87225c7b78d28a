"""Our hook, beside those that C code sets and at the limit of Lua's stack."""

import pytest

MODES = pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls", "sample"])
AFTER = "local function after(s) local t = os.clock() + s while os.clock() < t do end end\n"


@MODES
def test_a_signals_handler_runs_as_it_would_and_all_is_recorded(lua, mode):
    lua.build_module("scheduler")
    code = """
        local scheduler = require "scheduler"
        local seen = 0
        function on_signal()
          seen = seen + 1
          if seen == 3 then error("stop", 0) end
        end
        scheduler.raise() print(seen)
        coroutine.wrap(function() scheduler.raise() print(seen) end)() print(seen)
        print(pcall(scheduler.raise))
        for _ = 1, 10 do scheduler.raise() after(0.01) end
    """
    profile = lua.profile(AFTER + code, mode=mode)
    assert (profile.stdout, profile.stderr) == (lua.sh.run(lua.exe, "main.lua").stdout, "")
    assert profile.stdout == "1\n1\n2\nfalse\tstop\n"
    assert profile.functions["after"]["calls"] == (None if mode == "sample" else 10)
    assert mode == "sample" or profile.calls["on_signal"] == 13


def test_a_signal_leaves_the_counts_of_the_interrupted_code_exact(lua):
    lua.build_module("scheduler")
    code = """
        local act = ({raise = require "scheduler".raise, idle = os.clock})[arg[1]]
        function on_signal() end
        local function work() act() local a, b, c = 1, 2, 3 return a + b + c end
        for _ = 1, 10 do work() coroutine.wrap(work)() end
    """
    raised, idle = (lua.profile(code, word, mode="count").functions for word in ["raise", "idle"])
    assert raised.pop("on_signal")["calls"] == 20
    assert {name: f["ops"] for name, f in raised.items()} == {n: f["ops"] for n, f in idle.items()}


@MODES
def test_what_follows_a_luaposix_signal_is_recorded(lua, mode):
    if lua.version >= "5.4":
        pytest.skip("Debian 12 has luaposix only up to Lua 5.3")
    code = """
        local posix = require "posix"
        posix.signal(posix.SIGUSR1, function() print "handled" end)
        posix.kill(require "posix.unistd".getpid(), posix.SIGUSR1)
        after(0.1)
    """
    profile = lua.profile(AFTER + code, mode=mode)
    assert (profile.stdout, profile.stderr) == ("handled\n", "")
    assert profile.functions["after"]["calls"] == (None if mode == "sample" else 1)


@pytest.mark.parametrize("period", [1, 7])
def test_a_lasting_hook_from_c_is_kept_and_warned_about(hooked_lua, period):
    lua = hooked_lua
    lua.build_module("scheduler")
    code = f"""
        local scheduler = require "scheduler"
        local function work() end
        scheduler.count_ops({period})
        for _ = 1, 100 do work() end
        print(scheduler.count_ops(0))
        work() work()
    """
    profile = lua.profile(code)
    assert profile.stdout == lua.sh.run(lua.exe, "main.lua").stdout
    assert profile.calls["work"] == 2
    assert "the program set its own" in lua.sh.run("opscope", "report", "out").stderr


@pytest.mark.parametrize(
    "mode, use",
    [(mode, "table.unpack(t, 1, n)") for mode in ["timed", "mixed", "count", "calls", "sample"]]
    + [(mode, "return table.unpack(t, 1, n)") for mode in ["mixed", "calls", "sample"]],
)
def test_results_may_fill_the_stack_to_its_limit(lua, mode, use):
    lua.since("5.2", "limit to its stack")
    code = f"""
        local t = {{}}
        local function spread(n) {use} end
        local function try(n) spread(n) end
        for n = 999966, 999996, 2 do print(pcall(try, n)) end
    """
    profile = lua.profile(code, mode=mode)
    assert profile.stdout == lua.sh.run(lua.exe, "main.lua").stdout
    assert "true" in profile.stdout and "too many results" in profile.stdout
    assert mode == "sample" or profile.calls["spread"] == 16


def test_a_tail_call_in_a_function_that_c_called_may_fill_the_stack_too(wrapped_lua):
    code = """
        local function spread(n) return table.unpack({}, 1, n) end
        for n = 999970, 999996, 2 do print((pcall(spread, n))) end
    """
    profile = wrapped_lua.profile(code, mode=None)
    assert profile.stdout == wrapped_lua.sh.run(wrapped_lua.exe, "main.lua").stdout
    assert "true" in profile.stdout and "false" in profile.stdout
