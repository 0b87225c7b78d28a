"""The dispatch wrapper against the hook, which is its oracle, and how the method is chosen."""

import shutil

import pytest
from profiled import exact_figures

LUACHECK = {"LUA_PATH": "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua;;"}

LIBRARIES = {
    "dkjson": """
        local json = require "dkjson"
        local value = {1, "two\\n", {3.5, false, {"\\u{20ac}"}}, {key = {}}}
        for _ = 1, 3 do value = json.decode(json.encode(value, {indent = true})) end
        print(json.decode '{"a": [1, }', pcall(json.encode, {print}))
    """,
    "luacheck": """
        local decoder, parser = require "luacheck.decoder", require "luacheck.parser"
        local text = io.open "/usr/share/lua/5.1/luacheck/lexer.lua":read "a"
        print(#parser.parse(decoder.decode(text)))
        print((pcall(parser.parse, decoder.decode(text:sub(1, 5000) .. " end end )"))))
    """,
}


def figures(profile):
    return exact_figures(profile.json)


def assert_methods_agree(lua, code, *arguments, **options):
    wrapped = lua.profile(code, *arguments, method="wrapper", **options)
    hooked = lua.profile(code, *arguments, method="hook", **options)
    assert (wrapped.json["method"], hooked.json["method"]) == ("wrapper", "hook")
    assert len(wrapped.functions) > 3
    assert figures(wrapped) == figures(hooked)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("mode", ["count", "calls"])
def test_the_methods_agree_on_a_real_library(wrapped_lua, library, mode):
    code = LIBRARIES[library]
    assert_methods_agree(wrapped_lua, code, mode=mode, env=LUACHECK)


@pytest.mark.parametrize(
    "mode, format",
    [("count", "totals"), ("timed", "totals"), ("calls", "totals"), ("timed", "trace")],
)
@pytest.mark.parametrize("case", [["control.lua"], ["wander.lua", "yield"]], ids=lambda c: c[0])
def test_the_methods_agree_on_every_way_into_and_out_of_a_frame(wrapped_lua, case, mode, format):
    assert_methods_agree(
        wrapped_lua, wrapped_lua.cases / case[0], *case[1:], mode=mode, flags=["-f", format]
    )


def test_the_default_mode_counts_as_mode_count_does(wrapped_lua):
    script = wrapped_lua.cases / "control.lua"
    default = wrapped_lua.profile(script, mode=None)
    assert (default.json["mode"], default.json["method"]) == ("mixed", "wrapper")
    assert default.stdout == wrapped_lua.sh.run(wrapped_lua.exe, script).stdout
    assert figures(default) == figures(wrapped_lua.profile(script, mode="count"))


def test_only_the_wrapper_sees_finalizers(wrapped_lua):
    code = """
        local function finalize() end
        for _ = 1, 5 do setmetatable({}, {__gc = finalize}) end
        collectgarbage()
        kept = setmetatable({}, {__gc = finalize})
    """
    assert wrapped_lua.profile(code, method="wrapper").calls == {"main chunk": 1, "finalize": 6}
    assert wrapped_lua.profile(code, method="hook").calls == {"main chunk": 1}


@pytest.mark.parametrize("events", ['"l"', '"c"', '"r"', '"crl", 3'])
@pytest.mark.parametrize("format", ["totals", "trace"])
def test_a_hook_of_the_program_changes_no_count_and_misses_no_event(wrapped_lua, events, format):
    shutil.copy(wrapped_lua.cases / "control.lua", wrapped_lua.sh.folder)
    code = f"""
        local seen, create = 0, coroutine.create
        local function hook() seen = seen + 1 end
        local function watch(co) if arg[1] then debug.sethook(co, hook, {events}) end return co end
        function coroutine.create(f) return (watch(create(f))) end
        watch(coroutine.running())
        dofile "control.lua"
        debug.sethook()
        print(seen)
    """

    def of_the_case(profile):
        found = figures(profile)
        return (
            {name: cost for name, cost in found["functions"].items() if name[1] != "main.lua"},
            {site: cost[0] for site, cost in found["sites"].items() if site[0][1] != "main.lua"},
        )

    watched = wrapped_lua.profile(code, "watch", flags=["-f", format])
    assert watched.stdout == wrapped_lua.sh.run(wrapped_lua.exe, "main.lua", "watch").stdout
    assert watched.stderr == ""
    assert watched.calls["hook"] == int(watched.stdout.split()[-1]) > 100
    assert of_the_case(watched) == of_the_case(wrapped_lua.profile(code, flags=["-f", format]))


@pytest.mark.parametrize("period", [1, 2, 5])
def test_a_scheduler_that_preempts_from_a_hook_changes_no_count(wrapped_lua, period):
    wrapped_lua.build_module("scheduler")
    code = """
        local scheduler = require "scheduler"
        local n = 0
        local function loops() repeat n = n + 1 until n % 3 == 0 end
        local function dive(depth) loops() if depth > 0 then dive(depth - 1) end loops() end
        local task = coroutine.create(function() for _ in ipairs{1, 2} do dive(30) end end)
        scheduler.preempt(task, tonumber(arg[1]))
        scheduler.drive(task, 0)
    """
    preempted, plain = (wrapped_lua.profile(code, each, mode="count") for each in [period, 0])
    assert preempted.calls["loops"] == 124
    assert figures(preempted) == figures(plain)


def test_the_table_is_put_back_when_recording_stops(wrapped_lua):
    code = """
        local opscope = require "opscope"
        local function constants()
          local memory, parts = io.open "/proc/self/mem", {}
          for line in io.lines "/proc/self/maps" do
            assert(not line:find " rwx", line)
            local from, to = line:match "^(%x+)-(%x+) r%-%-p.*/lua[%d.]*$"
            if from then
              memory:seek("set", tonumber(from, 16))
              parts[#parts + 1] = memory:read(tonumber(to, 16) - tonumber(from, 16))
            end
          end
          return table.concat(parts)
        end
        opscope.profile(type, 1)
        local before = constants()
        for _ = 1, 2 do print(opscope.profile(constants) == before, constants() == before) end
    """
    profile = wrapped_lua.run_alone(wrapped_lua.exe, wrapped_lua.script(code), mode="mixed")
    assert profile.stdout == "false\ttrue\n" * 2
    assert profile.calls["constants"] == 2


def test_lua_5_3_falls_back_on_the_hook_and_says_why(lua53):
    profile = lua53.profile("local x = 1", mode=None)
    assert (profile.json["mode"], profile.json["method"]) == ("timed", "hook")
    assert "Lua 5.3 has no dispatch table" in " ".join(lua53.report().split())


def test_the_wrapper_is_refused_on_lua_5_3(lua53):
    script = lua53.script("print 'ran'")
    done = lua53.sh.run("opscope", "run", "--method", "wrapper", lua53.exe, script, status=1)
    assert "because Lua 5.3 has no dispatch table" in done.stderr and not done.stdout
