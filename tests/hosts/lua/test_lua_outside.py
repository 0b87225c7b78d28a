"""What is particular to Lua in `opscope stack`."""

import subprocess


def test_a_stack_is_shown_though_the_globals_are_too_many_to_search(lua53):
    sh = lua53.sh
    script = lua53.script(
        """
        for i = 1, 600000 do _G["key" .. i] = i end
        local function waits() print "ready" io.read() end
        waits()
        """
    )
    command = ["opscope", "run", "-q", "--paused", "-o", "out", lua53.exe, script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=sh.folder, env=sh.env, **pipes) as process:
        process.stdout.readline()
        stack = sh.run("opscope", "stack", process.pid).stdout
    assert "  waits  main.lua:2  " in stack and "  main chunk  main.lua:3  " in stack
