"""A program that is killed in an op keeps that op's time, in every frame on the stack."""

# `outer` calls `inner` often enough for the recorder to take its shortcuts. The last call runs the
# shell command in the first argument. In Lua and Python it does so by ops that have all run before.
PROGRAMS = {
    "perl": """sub inner { system $ARGV[0] if $_[0] == 2000; 1 } sub outer { inner($_[0]); 1 }
        outer($_) for 1 .. 2000;""",
    "lua": """local actions = {[0] = type, os.execute}
        local function inner(n) actions[n // 2000](arg[1]) end
        local function outer(n) inner(n) end
        for n = 1, 2000 do outer(n) end""",
    "python": "import os, sys\n"
    "def inner(n): [len, os.system][n // 2000](sys.argv[1])\n"
    "def outer(n): inner(n)\n"
    "for n in range(1, 2001): outer(n)",
    "parrot": """.sub main :main
          .param pmc argv
          $S0 = argv[1]
          $I0 = 0
        again:
          inc $I0
          outer($I0, $S0)
          if $I0 < 2000 goto again
        .end
        .sub outer
          .param int n
          .param string command
          inner(n, command)
        .end
        .sub inner
          .param int n
          .param string command
          if n < 2000 goto done
          spawnw $I0, command
        done:
        .end
        """,
}


def test_the_op_that_hung_is_in_the_inclusive_time_of_its_callers(host):
    host.program.write_text(PROGRAMS[host.name])
    host.run("-q", "sleep 0.5; kill -9 $PPID", status=-9)
    report = host.sh.report("out")
    functions = {each["name"].split(";")[-1].split("::")[-1]: each for each in report["functions"]}
    assert not report["complete"]
    assert functions["outer"]["calls"] == functions["inner"]["calls"] == 2000
    assert functions["outer"]["inclusive_ns"] >= functions["inner"]["self_ns"] > 0.25e9
    assert functions["inner"]["wait_ns"] > 0.25e9 and report["elapsed_ns"] > 0.25e9
    natives = {each["name"]: each["wait_ns"] for each in report["natives"]}
    if host.name in ("lua", "python"):
        assert natives["os.execute" if host.name == "lua" else "posix.system"] > 0.25e9
