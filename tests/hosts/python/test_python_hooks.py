"""Counts stay exact beside the program's own debuggers, profilers and coverage tools."""

import json

import pytest

COUNTING = ["count", "timed"]

WORK = """
import sys
def work(n):
    a = 1  # @first
    for i in range(n):
        b = 2  # @loop
    return a  # @last
def many():
    for _ in range(100): work(2)
many()
{}
many()
"""

TOOL = """
m = sys.monitoring
m.use_tool_id(1, "other")
m.register_callback(1, m.events.{event}, lambda *details: {answer})
m.set_events(1, m.events.{event})
{then}
"""

# Each calls `work` once.
HOOKS = {
    "settrace": "def f(*event): return f\nsys.settrace(f); work(2); sys.settrace(None)",
    "opcodes": "def f(frame, *rest): frame.f_trace_opcodes = True; return f\n"
    "sys.settrace(f); work(2); sys.settrace(None)",
    "leaving": "def f(frame, event, _): return sys.settrace(None) if event == 'line' else f\n"
    "sys.settrace(f); work(2)",
    "setprofile": "sys.setprofile(lambda *event: None); work(2)",
    "bdb": "import bdb; bdb.Bdb().runcall(work, 2)",
    "pdb": "import io, pdb\n"
    "typed = io.StringIO('next\\nnext\\ncontinue\\n')\n"
    "pdb.Pdb(stdin=typed, stdout=sys.stdout, readrc=False).runcall(work, 2)",
    "tool": TOOL.format(event="PY_START", answer=None, then="work(2); m.set_events(1, 0)"),
    "op-tool": TOOL.format(event="INSTRUCTION", answer="m.DISABLE", then="work(2)"),
    "coverage": TOOL.format(event="LINE", answer="m.DISABLE", then="work(2)"),
    "restart": TOOL.format(event="LINE", answer="m.DISABLE", then="work(2); m.restart_events()"),
    "cProfile": "import cProfile; cProfile.Profile().runcall(work, 2)",
}


@pytest.fixture(autouse=True)
def needs_room_for_two_hooks(request):
    python = request.getfixturevalue("python") if "python" in request.fixturenames else None
    if python and python.minor == 11 and python.is_hooked:
        pytest.skip("a thread of 3.11 has room for one hook")


def op_counts(profile, name):
    return {site["offset"]: site["count"] for site in profile.sites(name) if site["count"]}


@pytest.mark.parametrize("mode", COUNTING)
@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_of_the_programs_changes_no_count(python, hook, mode):
    if python.minor == 11 and "monitoring" in HOOKS[hook]:
        pytest.skip("3.11 has no sys.monitoring")
    plain = python.profile(python.script(WORK.format("work(2)")), mode=mode)
    program = python.script(WORK.format(HOOKS[hook]))
    profile = python.profile(program, mode=mode)
    assert profile.calls("work") == 201
    hits = [profile.line(program, mark)["hits"] for mark in ("first", "loop", "last")]
    assert hits == [201, 402, 201]
    assert op_counts(profile, "work") == op_counts(plain, "work")
    assert ("is not recorded" in profile.process.stderr) == (
        python.is_hooked and hook != "cProfile"
    )


@pytest.mark.parametrize("mode", COUNTING)
def test_another_tool_gets_the_events_that_it_would_without_us(python, mode):
    if python.minor == 11:
        pytest.skip("3.11 has no sys.monitoring")
    then = "work(2); m.set_events(1, 0); print(seen)"
    tool = TOOL.format(event="INSTRUCTION", answer="seen.append(details[1])", then=then)
    program = python.script(WORK.format("seen = []" + tool))
    assert python.profile(program, mode=mode).process.stdout == python.run(program).stdout


@pytest.mark.parametrize("mode", COUNTING)
def test_lines_that_a_debugger_jumps_over_are_not_counted(python, mode):
    program = python.script(
        """
        import sys
        def work():
            a = 1  # @before
            b = 2  # @skipped
            c = 3  # @landing
            return 4
        def jump(frame, event, argument):
            if frame.f_lineno == 4:
                frame.f_lineno = 5
            return jump
        work()
        sys.settrace(jump)
        work()
        """
    )
    profile = python.profile(program, mode=mode)
    hits = [profile.line(program, mark)["hits"] for mark in ("before", "skipped", "landing")]
    assert hits == [2, 1, 2]
    assert profile.line(program, "before")["ops"] == 4


@pytest.mark.parametrize("mode", COUNTING)
def test_a_line_at_which_a_debugger_quits_is_not_counted(python, mode):
    program = python.script(
        """
        import sys
        def work():
            a = 1  # @before
            b = 2  # @stopped
        def stop(frame, event, argument):
            return sys.exit() if frame.f_lineno == 4 else stop
        work()
        sys.settrace(stop)
        work()
        """
    )
    profile = python.profile(program, mode=mode)
    assert [profile.line(program, mark)["hits"] for mark in ("before", "stopped")] == [2, 1]


@pytest.mark.parametrize("way", ["lines", "opcodes", "jit"])
def test_samples_name_the_ops_that_a_hook_or_the_jit_has_overwritten(each_python, way):
    python = each_python
    program = python.script(
        """
        import dis, json, sys, time
        class P: x = 1
        def hot(n):
            p, t = P(), 0
            for i in range(n):
                t += p.x * i % 7
                t ^= len(str(i))
        def trace(frame, event, argument):
            frame.f_trace_opcodes = sys.argv[1] == "opcodes"
            return trace
        if sys.argv[1] != "jit":
            sys.settrace(trace)
        hot(20_000)
        import opscope
        with opscope.profile():
            end = time.process_time() + 0.2
            while time.process_time() < end:
                hot(20_000)
        sys.settrace(None)
        print(json.dumps([(op.offset, op.opname) for op in dis.get_instructions(hot)]))
        """
    )
    env = {"PYTHON_JIT": str(int(way == "jit"))}
    profile = python.profile(program, way, mode="sample", flags=["--paused"], env=env)
    sampled = [[site["offset"], site["op"]] for site in profile.sites("hot") if site["self_ns"]]
    listed = json.loads(profile.process.stdout)
    assert sampled and [site for site in sampled if site not in listed] == []
