"""Where time goes, in the modes that measure it."""

import pytest

TIMING = pytest.mark.parametrize("mode", ["timed", "mixed", "calls", "sample"])
CPU = ["--clock", "cpu"]
BURN = "local function burn(s) local t = os.clock() + s while os.clock() < t do end end\n"


@TIMING
def test_a_c_call_keeps_its_time_and_is_not_cut_short(lua, mode):
    code = """
        local function waits()
          local ok = os.execute "sleep 0.3"
          return ok
        end
        print(waits())
    """
    profile = lua.profile(code, mode=mode)
    assert profile.stdout == ("0\n" if lua.version == "5.1" else "true\n")
    assert profile.functions["waits"]["self_ns"] > 0.25e9
    if mode != "calls":
        assert profile.line_ns(2) > 0.25e9


@TIMING
@pytest.mark.parametrize("body", ["", "return tostring(1)", "return ('x'):gsub('.', other)"])
def test_time_between_callbacks_stays_with_the_caller(lua, mode, body):
    code = f"""
        local function other() end
        local function callback() {body} end
        local text = (("a"):rep(2000) .. " b "):rep(10)
        text:gsub("a*b", callback)
    """
    functions = lua.profile(code, mode=mode, flags=CPU).functions
    assert mode == "sample" or functions["callback"]["calls"] == 10
    assert functions.get("callback", {"self_ns": 0})["self_ns"] < (
        functions["main chunk"]["self_ns"] / 5
    )


@TIMING
def test_a_coroutine_has_its_own_time_and_none_while_suspended(lua, mode):
    code = """
        local function body() burn(0.1) coroutine.yield() burn(0.1) end
        local function outer(co) co() burn(0.3) co() end
        coroutine.wrap(outer)(coroutine.wrap(body))
    """
    functions = lua.profile(BURN + code, mode=mode, flags=CPU).functions
    share = functions["body"]["inclusive_ns"] / functions["outer"]["inclusive_ns"]
    assert 0.15 < share < 0.7
    assert functions["main chunk"]["inclusive_ns"] >= functions["outer"]["inclusive_ns"]


def test_samples_reach_a_loop_without_calls_in_a_coroutine_and_all_its_lines(hooked_lua):
    lua = hooked_lua
    code = """
        local function spin()
          local a, b, c = 1, 2, 3
          for i = 1, 20000000 do
            a = (a + i) - b
            b = (b + i) - c
            c = (c + i) - a
          end
        end
        coroutine.wrap(spin)()
    """
    profile = lua.profile(code, mode="sample")
    total = profile.json["total_ns"]
    assert profile.functions["spin"]["self_ns"] > 0.8 * total
    assert all(0.08 < profile.line_ns(line) / total < 0.6 for line in (4, 5, 6))
    assert profile.json["ops"] is None
    lines = lua.sh.run("opscope", "report", "--by", "line", "out").stdout
    assert ("This VM shows a sample only" in lines) == (lua.version >= "5.4")


@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_a_sample_before_a_tail_call_is_the_callers(lua, mode):
    work = "x = x * 3 + 1 " * 100
    code = f"""
        local function last(x) return x end
        local function first(x) {work} return last(x) end
        for i = 1, 600000 do first(i) end
    """
    profile = lua.profile(code, mode=mode)
    assert profile.functions["first"]["self_ns"] > 0.6 * profile.json["total_ns"]


@pytest.mark.parametrize("mode", ["mixed", "sample"])
def test_sampling_leaves_errors_and_collection_in_coroutines_alone(lua, mode):
    code = """
        local function dive(n) if n > 0 then return 1 + dive(n - 1) end error "x" end
        local caught = 0
        for _ = 1, 20000 do
          local co = coroutine.wrap(function()
            pcall(coroutine.yield)
            pcall(dive, 20)
            error "out"
          end)
          co()
          caught = caught + (select(2, pcall(co)):find "out$" and 1 or 0)
        end
        print(caught)
    """
    if lua.version == "5.1":  # It cannot yield across `pcall`.
        code = code.replace("pcall(coroutine.yield)", "coroutine.yield()")
    profile = lua.profile(code, mode=mode, flags=["--rate", "10000"])
    assert profile.stdout == "20000\n"
    assert "dive" in profile.functions


def test_mixed_has_exact_counts_and_sampled_time(lua):
    profile = lua.profile(BURN + "burn(0.1) burn(0.1)", mode="mixed")
    assert profile.json["mode"] == "mixed"
    assert profile.calls["burn"] == 2
    assert profile.functions["burn"]["self_ns"] > 0.1e9
