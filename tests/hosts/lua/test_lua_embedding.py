"""`lua -l opscope`, regions, and applications that embed Lua."""

import pytest

APPLICATION = """
    function tick() return type(1) end
    function task() while true do coroutine.yield() end end
    require "opscope".start()
"""


def test_loaded_directly_it_writes_pprof_text(lua):
    script = lua.script("local function f() end f()")
    lua.sh.run(lua.exe, "-l", "opscope", script, env=lua.cpath)
    (file,) = lua.sh.folder.glob("parrot.pprof.*")
    assert "{x{ns:lua;f}x}{x{file:main.lua}x}" in file.read_text()


@pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls"])
def test_only_regions_are_recorded_even_in_older_coroutines(lua, mode):
    code = """
        local opscope = require "opscope"
        local function inside(...) return ... end
        local function outside() end
        local function body() while true do coroutine.yield()() end end
        local old = coroutine.wrap(body)
        old()
        for _ = 1, 2 do
          outside() old(outside)
          local new = coroutine.wrap(body)
          new()
          opscope.start()
          inside() old(inside) new(inside)
          opscope.stop()
        end
        print(opscope.profile(inside, 1, nil, 3))
        print(pcall(opscope.profile, error, "thrown", 0))
        outside()
        coroutine.wrap(function() opscope.profile(function() inside() end) outside() end)()
    """
    profile = lua.run_alone(lua.exe, lua.script(code), mode=mode)
    assert profile.stdout == "1\tnil\t3\nfalse\tthrown\n"
    assert (profile.calls["inside"], profile.calls["main chunk"]) == (8, 0)
    assert "outside" not in profile.calls


def test_a_sampled_region_leaves_out_the_rest(lua):
    code = """
        local opscope = require "opscope"
        local function burn(s) local t = os.clock() + s while os.clock() < t do end end
        local function inside() burn(0.05) end
        local function outside() burn(0.1) end
        for _ = 1, 2 do
          opscope.profile(inside)
          outside()
        end
    """
    profile = lua.run_alone(lua.exe, lua.script(code), mode="sample", clock="cpu")
    assert "outside" not in profile.functions
    assert profile.functions["inside"]["inclusive_ns"] > 0.8 * profile.json["total_ns"]


def test_start_takes_options_and_a_bad_one_is_a_lua_error(lua):
    code = """
        local opscope = require "opscope"
        print(pcall(opscope.start, "mode=fast"))
        opscope.start "format=totals,mode=count,output=chosen"
    """
    done = lua.sh.run(lua.exe, lua.script(code), env=lua.cpath)
    assert done.stdout.startswith("false\topscope: ") and "fast" in done.stdout
    assert lua.sh.report("chosen")["mode"] == "count"


@pytest.mark.parametrize("mode", ["timed", "mixed", "calls", "sample"])
def test_an_applications_own_time_is_not_charged_to_lua(lua, mode):
    profile = lua.run_alone(
        lua.build_application(), lua.script(APPLICATION), mode=mode, clock="cpu"
    )
    assert profile.json["complete"]
    assert profile.json["total_ns"] < 0.12e9  # The application works for 0.36 s.
    if mode != "sample":
        assert (profile.calls["tick"], profile.calls["task"]) == (6, 2)


def test_a_lua_that_fails_the_self_check_is_refused(lua):
    application = lua.build_application("-DODD_LAYOUT")
    done = lua.sh.run(application, lua.script(APPLICATION), env=lua.cpath, status=1)
    assert f"cannot profile this build of Lua {lua.version}" in done.stderr


def test_a_lua_with_more_extra_space_is_profiled(lua):
    lua.since("5.2", "way for an allocator to know a thread")
    application = lua.build_application("-DMORE_EXTRA_SPACE")
    code = APPLICATION + "for _ = 1, 50 do coroutine.wrap(task)() collectgarbage() end"
    assert lua.run_alone(application, lua.script(code)).calls["task"] == 102


def test_a_scheduler_that_cannot_be_redirected_has_its_time_left_out(lua):
    application = lua.build_application("-DOWN_RESUME")
    profile = lua.run_alone(application, lua.script(APPLICATION), clock="cpu")
    assert profile.calls["task"] == 2
    assert profile.json["total_ns"] < 0.06e9  # It works for 0.18 s after the yields.


def test_a_lua_that_fails_the_wrappers_self_check_runs_under_the_hook(wrapped_lua):
    application = wrapped_lua.build_application("-DODD_PROGRAM")
    profile = wrapped_lua.run_alone(application, wrapped_lua.script(APPLICATION))
    assert (profile.json["method"], profile.calls["tick"]) == ("hook", 6)
    assert "failed the wrapper's self-check" in " ".join(wrapped_lua.report().split())


@pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls"])
def test_states_on_several_threads_are_each_counted_and_others_left_alone(lua, mode):
    code = """
        local number = ...
        local function leaf(n) return n + 1 end
        local counter = coroutine.wrap(function() while true do coroutine.yield(leaf(0)) end end)
        local function unrecorded() end
        function work()
          local sum = 0
          for _ = 1, 1000 do sum = leaf(sum) + counter() end
          if number % 2 == 0 then unrecorded() end
          return sum
        end
        if number % 2 == 1 then require "opscope".start() end
    """
    application = lua.build_application("-pthread", source="threads.c")
    profile = lua.run_alone(application, lua.script(code), mode=mode)
    assert profile.stdout == "40000\n" * 4
    assert (profile.calls["work"], profile.calls["leaf"]) == (2 * 20, 2 * 20 * 2000)
    assert "unrecorded" not in profile.calls
    assert len(profile.json["threads"]) == 2
