"""Distinct code stays distinct, and lines end where Lua ends them."""

import re

import pytest


def test_stripped_modules_and_functions_on_one_line_stay_apart(lua):
    lua.since("5.3", "stripping in string.dump")
    profile = lua.profile(
        """
        local function ship(text) return load(string.dump(load(text), true))() end
        local a, b = ship "return function() return 1 end", ship "return function() return 'a' end"
        for _, run in ipairs {a, b, b, function() end, function() return 2 end} do run() end
        """,
        mode="count",
    )
    runs = [each for each in profile.json["functions"] if each["name"] == "run"]
    assert sorted((each["line"], each["calls"]) for each in runs) == [
        (1, 1),
        (1, 2),
        (3, 1),
        (3, 1),
    ]


@pytest.mark.parametrize("ending", ["\r", "\n\r", "\r\n"])
def test_any_line_end_that_lua_takes_ends_a_line(wrapped_lua, ending):
    script = wrapped_lua.sh.folder / "ends.lua"
    script.write_bytes(ending.join(["local n = 0", "for _ = 1, 7 do", "n = n + 1", "end"]).encode())
    wrapped_lua.profile(script, mode="count")
    assert re.search(
        r"ends.lua:3 +n = n \+ 1\n",
        wrapped_lua.sh.run("opscope", "report", "--by", "line", "out").stdout,
    )
