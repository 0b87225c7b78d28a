"""Op and call counts, against luac, Lua's own hook and arithmetic."""

import re

import pytest

EXACT = pytest.mark.parametrize("mode", ["timed", "mixed", "count", "calls"])

BRANCHES = """
    local function work(...)
      local n = 0
      for i = 1, 10 do
        if i % 5 == 0 then
          n = n + 1
        end
      end
      for _, v in ipairs{1, 2, 3} do
        n = n + v
      end
      return n
    end
    work()
"""


def listing(lua, script):
    """Each function's (offset, line, op), by the line that defines it."""
    functions = {}
    for line in lua.sh.run(f"luac{lua.version}", "-l", "-p", script).stdout.splitlines():
        if head := re.match(r"(?:main|function) <.*:(\d+),\d+>", line):
            ops = functions.setdefault(int(head[1]), set())
        elif op := re.match(r"\t(\d+)\t\[(\d+)\]\t(\w+)", line):
            ops.add((int(op[1]) - 1, int(op[2]), op[3]))
    return functions


def test_sites_are_those_that_luac_lists(lua):
    # The gap and the length make Lua 5.4 store absolute lines.
    code = BRANCHES + "\n" * 300 + "    x = {}\n" * 200
    profile = lua.profile(code, mode="count")
    listed = listing(lua, "main.lua")
    for name, first_line in [("work", 1), ("main chunk", 0)]:
        seen = {(site["offset"], site["line"], site["op"]) for site in profile.sites(name)}
        assert seen <= listed[first_line]
        never_run = {op for _, _, op in listed[first_line] - seen}
        assert never_run <= {"MMBIN", "MMBINI", "MMBINK", "EXTRAARG", "RETURN"}


@pytest.mark.parametrize("flags", [["-m", "count"], ["-m", "timed"], ["-f", "trace"]])
def test_ops_that_no_hook_sees_are_counted(lua, flags):
    lua.run("-o", "out", *flags, lua.exe, lua.script(BRANCHES))
    counts = {op["name"]: op["count"] for op in lua.sh.report("out")["opcodes"]}
    assert counts["TFORLOOP"] == 4
    assert lua.version == "5.1" or counts["TFORCALL"] == 4
    if lua.version >= "5.4":
        assert (counts["JMP"], counts["VARARGPREP"], counts["FORLOOP"]) == (8, 2, 10)
    else:  # In 5.1, a `JMP` follows each `TFORLOOP` that goes on.
        assert (counts["JMP"], counts["FORLOOP"]) == (12 if lua.version == "5.1" else 9, 11)


def test_counts_in_a_real_library_match_a_hook_written_in_lua(lua):
    work = """
        local json = require "dkjson"
        local function work() json.decode(json.encode{1, "two", {3.5, false, {"x\\ny"}}}) end
    """
    oracle = """
        local calls = {}
        debug.sethook(function()
          local f = debug.getinfo(2, "S")
          if f.source:find "dkjson" then calls[f.linedefined] = (calls[f.linedefined] or 0) + 1 end
        end, "c")
        work()
        debug.sethook()
        for line, count in pairs(calls) do print(line, count) end
    """
    printed = lua.sh.run(lua.exe, lua.script(work + oracle)).stdout
    expected = dict(map(int, line.split()) for line in printed.splitlines())
    assert len(expected) > 8
    for mode in ["count", "calls"]:
        region = work + 'require "opscope".profile(work)'
        report = lua.profile(region, mode=mode, env={"OPSCOPE_PAUSED": "1"}).json
        ours = {f["line"]: f["calls"] for f in report["functions"] if "dkjson" in f["file"]}
        assert ours == expected


@EXACT
def test_tail_calls_replace_their_caller(lua, mode):
    profile = lua.profile(lua.cases / "tailcall.lua", mode=mode)
    assert profile.stdout == "true\n"
    assert profile.calls == {"main chunk": 1, "even": 100001, "odd": 100000, "after": 1, "burn": 1}
    assert profile.callers("after") == {("main chunk", 9)}
    assert profile.callers("odd") == {("main chunk", 8)}


@EXACT
def test_a_loop_back_to_the_first_op_is_not_a_call(lua, mode):
    code = """
        local n = 0
        local meta = {__lt = function() return n < 15 end}
        local object = setmetatable({}, meta)
        local function plain() repeat n = n + 1 until n >= 5 end
        local function endless() while true do n = n + 1 if n > 9 then return end end end
        local function compared() repeat n = n + 1 until not (object < object) end
        plain() endless() compared()
    """
    calls = lua.profile(code, mode=mode).calls
    assert calls == {"main chunk": 1, "plain": 1, "endless": 1, "compared": 1, "__lt": 5}


@EXACT
def test_errors_unwind_to_the_catcher(lua, mode):
    code = """
        local function fail(n) if (n or 0) == 0 then error "x" end fail(n - 1) end
        local function handler(e) return e end
        local function after() end
        for _ = 1, 3 do
          pcall(fail, 4)
          xpcall(fail, handler, 0)
          after()
        end
    """
    profile = lua.profile(code, mode=mode)
    assert profile.calls == {"main chunk": 1, "fail": 18, "handler": 3, "after": 3}
    assert profile.callers("after") == {("main chunk", 7)}
    assert profile.callers("fail") == {("main chunk", 5), ("main chunk", 6), ("fail", 1)}


@EXACT
def test_each_callback_from_c_is_a_call(lua, mode):
    code = """
        local n = 0
        local function less(a, b) n = n + 1 return a < b end
        local function upper(s) return s:upper() end
        local function forward(s) return upper(s) end
        table.sort({5, 3, 8, 1, 9, 2}, less)
        string.gsub("abcd", ".", forward)
        io.write(n)
    """
    profile = lua.profile(code, mode=mode)
    assert profile.calls == {"main chunk": 1, "less": int(profile.stdout), "upper": 4, "forward": 4}
    assert profile.callers("upper") == {("main chunk", 6)}


@EXACT
def test_a_resume_is_not_a_call_and_an_unfinished_coroutine_is_kept(lua, mode):
    code = """
        local function leaf() end
        local function inner()
          while true do
            coroutine.yield()
            leaf()
          end
        end
        local function body()
          pcall(inner)
        end
        local function dies() coroutine.yield() error "x" end
        local function driver(co) for _ = 1, 5 do co() end end
        coroutine.wrap(driver)(coroutine.wrap(body))
        local co = coroutine.create(dies)
        coroutine.resume(co) coroutine.resume(co)
        leaf()
    """
    if lua.version == "5.1":  # It cannot yield across `pcall`.
        code = code.replace("pcall(inner)", "inner()")
    profile = lua.profile(code, mode=mode)
    expected = {"main chunk": 1, "driver": 1, "body": 1, "inner": 1, "leaf": 5, "dies": 1}
    assert profile.calls == expected
    assert profile.callers("leaf") == {("inner", 5), ("main chunk", 16)}
    assert profile.callers("inner") == {("body", 9)}
    assert profile.callers("body") == {("driver", 12)}


def test_an_iterator_that_yields_has_its_loop_counted_once(lua):
    lua.since("5.2", "yield from an iterator")
    code = """
        local function step(_, i) coroutine.yield() if i < 3 then return i + 1 end end
        local co = coroutine.wrap(function() for _ in step, nil, 0 do end end)
        for _ = 1, 5 do co() end
    """
    counts = {op["name"]: op["count"] for op in lua.profile(code).json["opcodes"]}
    assert (counts["TFORCALL"], counts["TFORLOOP"]) == (4, 4)


def test_a_metamethod_is_one_escape_and_a_call_is_none(lua):
    code = """
        local function one() return 1 end
        local object = setmetatable({}, {__index = function() return one() end, __add = one})
        for _, t in ipairs{object, {x = 1}, object, {x = 2}} do
          local _ = t.x
        end
        local _ = object + 1
        table.sort({2, 1}, function(a, b) return a < b end)
        for _ in function() end do end
    """
    sites = lua.profile(code).json["sites"]
    escapes = {(s["line"], s["op"], s["escapes"], s["count"]) for s in sites if s["escapes"]}
    get, add = ("GETFIELD", "MMBINI") if lua.version >= "5.4" else ("GETTABLE", "ADD")
    assert escapes == {(4, get, 2, 4), (6, add, 1, 1)}


@EXACT
def test_close_methods_run_inside_the_function_that_is_leaving(lua, mode):
    lua.since("5.4", "<close>")
    code = """
        local function close() end
        local guard = setmetatable({}, {__close = close})
        local function leaves()
          local a <close> = guard
          local b <close> = guard
        end
        local function fails() local a <close> = guard error "x" end
        string.gsub("abc", ".", leaves)
        pcall(fails)
    """
    profile = lua.profile(code, mode=mode)
    assert profile.calls == {"main chunk": 1, "leaves": 3, "fails": 1, "close": 7}
    assert profile.callers("close") == {("leaves", 6), ("main chunk", 9)}


@pytest.mark.parametrize("mode", ["count", "calls"])
def test_functions_are_named_as_the_source_spells_them(lua, mode):
    code = """
        local M = {sub = {}}
        function M.sub.f() end
        function M:method() end
        local assigned = function() end
        M["key"] = function() end
        local t = {field = function() end, other = function(x) end}
        local function a() end local function b() end -- function c() end
        for _, f in ipairs{M.sub.f, M.method, assigned, M.key, t.field, t.other} do pcall(f) end
        a() b()
        pcall(function() return "function d()" end)
        load("local function inside() end pcall(inside)")()
    """
    names = set(lua.profile(code, mode=mode).functions)
    assert names == {
        *("main chunk", "M.sub.f", "M:method", "assigned", 'M["key"]', "field", "other"),
        *("a", "b", "<main.lua:10>", "inside"),
    }


def test_code_at_a_reused_address_is_not_taken_for_the_old_code(lua):
    code = """
        for i = 1, 200 do
          local even = i % 2 == 0
          load("local a = ... return " .. (even and "-a" or "not a"), even and "=e" or "=o")(1)
          collectgarbage()
        end
    """
    report = lua.profile(code, mode="count").json
    files = [function["file"] for function in report["functions"]]
    sites = [s for s in report["sites"] if s["op"] in ("UNM", "NOT")]
    assert {(files[s["function"]], s["op"], s["count"]) for s in sites} == {
        ("e", "UNM", 100),
        ("o", "NOT", 100),
    }


def test_stripped_code_is_counted_without_lines(lua):
    lua.since("5.3", "stripping in string.dump")
    code = 'load(string.dump(load("local function f() end f() f()"), true))()'
    functions = lua.profile(code).json["functions"]
    assert sorted(f["calls"] for f in functions if f["file"] == "?") == [1, 2]
