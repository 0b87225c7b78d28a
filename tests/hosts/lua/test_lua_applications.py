"""`opscope run APPLICATION`, for a program that has Lua inside it."""

import shutil

import pytest

SCRIPT = """
    function tick() return type(1) end
    function task() while true do coroutine.yield() end end
    print(package.cpath)
"""


def profile(lua, *command, **options):
    done = lua.run("-q", "-o", "out", *command, **options)
    report = lua.sh.report(*sorted(lua.sh.folder.glob("out*")))
    return done, {each["name"]: each["calls"] for each in report["functions"]}


def test_every_state_of_a_program_that_links_lua_is_recorded(lua):
    command = [lua.build_application(), lua.script(SCRIPT)]
    done, calls = profile(lua, *command)
    assert (calls["tick"], calls["task"], calls["main chunk"]) == (6, 2, 2)
    assert (done.stdout, done.stderr) == (lua.sh.run(*command).stdout, "")


@pytest.mark.parametrize("cpath", ["mine/?.so", "mine/?.so;;"])
@pytest.mark.parametrize("versioned", [False, True])
def test_it_keeps_the_users_own_cpath(hooked_lua, versioned, cpath):
    lua = hooked_lua
    env = {"LUA_CPATH" + ("_" + lua.version.replace(".", "_") if versioned else ""): cpath}
    command = [lua.build_application(), lua.script(SCRIPT)]
    assert profile(lua, *command, env=env)[0].stdout == lua.sh.run(*command, env=env).stdout


def test_its_regions_work_in_a_paused_run(lua):
    script = lua.script(SCRIPT + 'tick() require "opscope".profile(tick)')
    assert profile(lua, "--paused", lua.build_application(), script)[1]["tick"] == 2


def test_a_lua_that_a_shell_starts_is_recorded_as_if_it_ran_alone(lua):
    command = ["sh", "-c", f"{lua.exe} {lua.script(SCRIPT + 'tick()')}"]
    done, calls = profile(lua, *command)
    assert calls == {"main chunk": 1, "tick": 1}
    assert done.stdout == lua.sh.run(*command).stdout


def test_a_static_lua_is_told_the_line_that_records_it(hooked_lua):
    lua = hooked_lua
    if lua.version == "5.5":
        pytest.skip("conda-forge has no static Lua")
    application = lua.build_application(is_static=True)
    said = lua.run("-o", "out", application, lua.script(SCRIPT)).stderr
    assert f"has Lua {lua.version} linked statically" in said
    line = said.strip().rpartition("script: ")[2]
    assert profile(lua, application, lua.script(line + SCRIPT))[1]["tick"] == 6


def test_a_lua_that_cannot_be_recorded_says_so_and_goes_on(hooked_lua):
    lua = hooked_lua
    done = lua.run("-o", "out", lua.build_application("-DODD_LAYOUT"), lua.script(SCRIPT))
    assert done.stderr.count("opscope:") == 1 and "The program goes on, unprofiled" in done.stderr


def test_a_module_that_cannot_be_loaded_is_not_said_to_be_unbuilt(lua53):
    sh = lua53.sh
    command = [lua53.build_application(), lua53.script(SCRIPT)]
    for folder in ("any", "5.3"):
        (sh.folder / folder).mkdir()
    env = sh.preloading(shutil.copy(sh.build / "hosts/lua/any/opscope.so", sh.folder / "any"))
    assert "built without the headers of Lua 5.3. " in sh.run(*command, env=env).stderr
    sh.write("5.3/opscope.so", "damaged")
    assert "5.3/opscope.so: " in sh.run(*command, env=env).stderr


def test_plug_ins_with_different_luas_each_keep_their_own(lua53, wrapped_lua):
    sh, plug_ins = lua53.sh, []
    for lua in (lua53, wrapped_lua):
        built = lua.build_application("-shared", "-fPIC", source="plug_in.c")
        plug_ins.append((sh.folder / built).rename(sh.folder / f"{lua.exe}.so"))
    sh.run("gcc", lua53.cases / "plug_in_loader.c", "-o", "loader", "-ldl")
    done = lua53.run("-o", "out", "./loader", *plug_ins)
    assert done.stdout == f"Lua 5.3\nLua {wrapped_lua.version}\n" * 2
    assert done.stderr.count("a Lua that only a plug-in has loaded") == 1


def test_a_plug_in_that_is_loaded_again_finds_its_lua_at_the_new_address(lua53):
    plug_in = lua53.sh.folder / lua53.build_application("-shared", "-fPIC", source="plug_in.c")
    lua53.sh.run("gcc", lua53.cases / "plug_in_reloader.c", "-o", "loader", "-ldl")
    assert lua53.run("-o", "out", "./loader", plug_in).stdout == "Lua 5.3\n" * 2


VIM = ["vim.nox", "-u", "NONE", "-es", "-c", "lua function mine() end mine() mine()", "-c", "q"]


@pytest.mark.parametrize(
    "version, command, function",
    [
        ("5.2", VIM, "mine"),
        ("5.3", ["nmap", "--script-help", "banner"], "get_chosen_scripts"),
        ("5.1", ["luacheck", "--no-config", "clean.lua"], "parser.parse"),
    ],
    ids=["vim", "nmap", "luacheck"],
)
def test_debians_own_programs_are_recorded(sh, version, command, function):
    module = sh.build / "hosts/lua" / version / "opscope.so"
    if not module.exists() or not shutil.which(command[0]):
        pytest.skip(f"needs Lua {version} and {command[0]}")
    sh.write("clean.lua", "print(1)")
    sh.run("opscope", "run", "-o", "out", *command)
    functions = sh.report(*sorted(sh.folder.glob("out*")))["functions"]
    assert [each for each in functions if each["name"] == function and each["calls"] > 0]
