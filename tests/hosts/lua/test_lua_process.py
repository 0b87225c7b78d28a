"""The program runs as it would have, and its profile survives however it ends."""

import json
import shutil

import pytest

MODES = pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls", "sample"])
WORK = "local function work() end for _ = 1, 7 do work() end\n"


@pytest.mark.parametrize("format", ["totals", "trace", "pprof"])
@pytest.mark.parametrize(
    "ending, status",
    [
        ("os.exit(3)", 3),
        ("os.exit(4, true)", 4),
        ("coroutine.wrap(function() pcall(os.exit, 5) end)()", 5),
        ("error 'x'", 1),
    ],
)
def test_any_exit_gives_a_complete_profile(lua, format, ending, status):
    profile = lua.profile(WORK + ending, flags=["-f", format], status=status)
    assert profile.json["complete"]
    assert profile.calls["work"] == 7


@pytest.mark.parametrize("format", ["totals", "trace"])
def test_a_killed_program_keeps_its_counts(lua, format):
    profile = lua.profile(WORK + "os.execute 'kill -9 $PPID'", flags=["-f", format], status=-9)
    assert not profile.json["complete"]
    assert profile.calls["work"] == 7


@MODES
def test_ctrl_c_still_stops_the_program(lua, mode):
    code = "local pipe = io.popen 'kill -INT $PPID' while true do end"
    assert "interrupted!" in lua.profile(code, mode=mode, status=1).stderr


@pytest.mark.parametrize(
    "words",
    [["main.lua", "a", "b"], ["-E", "main.lua", "a"], ["-E", "-e", "dofile 'main.lua'"], ["-"]],
)
def test_the_program_sees_the_same_arguments_globals_and_stack(lua, words):
    if "-E" in words:
        lua.since("5.3", "`arg` while its options run")
    code = """
        for i = -5, 5 do print(i, arg[i]) end
        local names = {}
        for name in pairs(_G) do names[#names + 1] = name end
        table.sort(names)
        print(table.concat(names, " "), package.cpath, debug.traceback(), debug.gethook())
        print(pcall(debug.sethook, 1))
    """
    lua.script(code)
    alone = lua.sh.run(lua.exe, *words, input=code)
    profiled = lua.run("-q", "-o", "out", lua.exe, *words, input=code)
    assert (profiled.stdout, profiled.stderr) == (alone.stdout, "")
    assert lua.sh.report("out")["ops"] > 100


@pytest.mark.parametrize("versioned", [False, True])
@pytest.mark.parametrize("init", ["greeting = 'hi'", '@in"it.lua'])
def test_the_users_own_lua_init_still_runs(lua, versioned, init):
    if versioned:
        lua.since("5.2", "variable with a version")
    lua.sh.write('in"it.lua', "greeting = 'hi'")
    name = "LUA_INIT" + ("_" + lua.version.replace(".", "_") if versioned else "")
    profile = lua.profile("print(greeting)", env={name: init})
    assert profile.stdout == "hi\n"
    assert [function["file"] for function in profile.json["functions"]] == ["main.lua"]


def test_a_lua_that_ignores_its_variables_is_recorded(lua):
    lua.since("5.2", "-E")
    assert lua.run("-o", "out", lua.exe, "-E", lua.script(WORK)).stderr.count("work") > 0


def test_an_init_that_clears_the_hook_does_not_stop_the_profile(lua):
    assert lua.profile(WORK, env={"LUA_INIT": "debug.sethook()"}).calls["work"] == 7


def test_a_child_gets_its_own_file(lua):
    lua.sh.write("child.lua", WORK)
    assert "work" not in lua.profile(f"os.execute '{lua.exe} child.lua'").calls
    (child,) = lua.sh.folder.glob("out.*")
    assert {f["name"]: f["calls"] for f in lua.sh.report(child)["functions"]}["work"] == 7


@MODES
def test_a_forked_child_gets_its_own_file_with_nothing_counted_twice(lua, mode):
    lua.build_module("fork")
    code = """
        local function burn() local t = os.clock() + 0.05 while os.clock() < t do end end
        local function before() burn() end
        local function after() burn() end
        before()
        if package.loadlib("./fork.so", "fork_and_wait")() then after() end
    """
    parent = lua.profile(code, mode=mode).functions
    (file,) = lua.sh.folder.glob("out.*")
    child = {function["name"] for function in lua.sh.report(file)["functions"]}
    assert ("before" in parent, "after" in parent) == (True, False)
    assert ("before" in child, "after" in child) == (False, True)


def test_a_script_is_known_by_its_extension(wrapped_lua):
    wrapped_lua.sh.run("opscope", "run", "-o", "out", wrapped_lua.script(WORK))
    assert wrapped_lua.sh.report("out")["mode"] == "mixed"


def test_a_program_that_sets_its_own_hook_keeps_it_and_is_warned_about(hooked_lua):
    lua = hooked_lua
    code = """
        local function work() end
        local hook, mask, count = debug.gethook()
        local lines = 0
        debug.sethook(function() lines = lines + 1 end, "l")
        work()
        debug.sethook(hook, mask, count)
        work() work()
        print(lines)
    """
    profile = lua.profile(code)
    assert profile.stdout == lua.sh.run(lua.exe, "main.lua").stdout
    assert profile.stderr.count("the program set its own") == 1
    assert profile.calls["work"] == 2


def test_luajit_is_refused_by_name(lua):
    script = lua.script("print 'ran'")
    for command in [["opscope", "run", "luajit"], ["luajit", "-l", "opscope"]]:
        done = lua.sh.run(*command, script, env=lua.cpath, status=1)
        assert "cannot profile LuaJIT" in done.stderr and not done.stdout
        assert "nothing was recorded" not in done.stderr
    child = lua.profile(lua.sh.write("parent.lua", f"assert(os.execute 'luajit {script}')"))
    assert child.stdout == "ran\n"


@pytest.mark.parametrize("other", ["5.1", "5.2", "5.3", "5.4"])
def test_another_versions_module_is_refused(hooked_lua, other):
    lua, is_own = hooked_lua, other == hooked_lua.version
    done = lua.sh.run(
        f"lua{other}", "-l", "opscope", "-e", "", env=lua.cpath, status=0 if is_own else 1
    )
    assert (f"load the one for Lua {other}" in done.stderr) != is_own


@pytest.mark.parametrize("setting, word", [("OPSCOPE_FORMAT", "xml"), ("OPSCOPE_MODE", "mixed")])
def test_a_bad_setting_stops_the_program_before_it_starts(hooked_lua, setting, word):
    lua = hooked_lua
    env = {**lua.cpath, "OPSCOPE_FORMAT": "totals", setting: word}
    done = lua.sh.run(lua.exe, "-l", "opscope", "-e", "print 'ran'", env=env, status=1)
    assert word in done.stderr and not done.stdout


def test_odd_chunk_names_stay_distinct_in_every_report(lua):
    lua.since("5.2", "escape for a byte in hexadecimal")
    profile = lua.profile(lua.cases / "odd_names.lua")
    assert profile.stdout == "21\n"
    chunks = [f for f in profile.json["functions"] if f["calls"] == 3]
    assert len({chunk["file"] for chunk in chunks}) == 7
    json.loads(lua.sh.run("opscope", "report", "--json", "out", text=False).stdout.decode())
    lua.sh.run("opscope", "annotate", "out")


def test_totals_do_not_grow_with_the_run(lua):
    sizes = []
    for rounds in [20_000, 200_000]:
        calls = lua.profile(lua.cases / "size.lua", rounds).calls
        assert (calls["leaf"], calls["dive"]) == (2 * rounds, 5001)
        sizes.append((lua.sh.folder / "out").stat().st_size)
    assert sizes[1] < min(1.5 * sizes[0], 1e6)


@MODES
def test_a_stack_overflow_and_many_live_coroutines_are_followed(lua, mode):
    code = """
        local depth = 0
        local function dive() depth = depth + 1 return 1 + dive() end
        assert(not pcall(dive))
        local function body() coroutine.yield() end
        local all = {}
        for i = 1, 20000 do all[i] = coroutine.wrap(body) all[i]() end
        for i = 1, 10000 do all[i]() end
        io.write(depth)
    """
    profile = lua.profile(code, mode=mode)
    assert int(profile.stdout) > (10_000 if lua.version == "5.1" else 100_000)
    if mode != "sample":
        assert (profile.calls["dive"], profile.calls["body"]) == (int(profile.stdout), 20000)


def test_endless_loaded_strings_are_all_counted_in_a_bounded_profile(lua):
    report = lua.profile("for i = 1, 40000 do load('return ' .. i)() end", mode="count").json
    assert sum(function["calls"] for function in report["functions"]) == 40001
    assert len(report["functions"]) < 21000


@MODES
def test_luacheck_says_the_same(lua, mode):
    if lua.version == "5.5":
        pytest.skip("Debian's luacheck does not run on Lua 5.5")
    # Debian installs it for Lua 5.1 only, but it is written for all.
    env = {"LUA_PATH": "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"}
    script = lua.sh.write("check.lua", "require 'luacheck.main'")
    shutil.copy("/usr/share/lua/5.1/luacheck/stages/init.lua", lua.sh.folder / "a.lua")
    lua.sh.write("b.lua", "local unused = undefined")
    words = ["--no-config", "a.lua", "b.lua"]
    alone = lua.sh.run(lua.exe, script, *words, env=env, status=1)
    profile = lua.profile(script, *words, mode=mode, env=env, status=1)
    assert "undefined" in alone.stdout
    assert (profile.stdout, profile.stderr) == (alone.stdout, "")
    assert any("luacheck" in function["file"] for function in profile.json["functions"])
