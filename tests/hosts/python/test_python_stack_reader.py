"""The stack reader gives what Python's own frames say, whichever memory it is given."""

import json

import pytest

# The child's stack grows after the fork, so a read of the parent's own memory would not find it.
PROGRAM = """
    import json, os, signal, sys, stack_probe

    def named(places):
        return [[code.co_name, line_at(code, offset)] for code, offset in places]

    def line_at(code, offset):
        return next(line for start, end, line in code.co_lines() if start <= offset < end)

    def frames(frame):
        while frame:
            yield [frame.f_code.co_name, frame.f_lineno]
            frame = frame.f_back

    def stop():
        print(json.dumps([list(frames(sys._getframe())), named(stack_probe.stack(0))]), flush=True)

    def descend(depth):
        if depth:
            return descend(depth - 1)
        stop(); os.kill(os.getpid(), signal.SIGSTOP)

    def generate():
        yield sorted([int(sys.argv[1])], key=descend)

    sys.setrecursionlimit(5000)
    child = os.fork()
    if child == 0:
        next(generate())
    os.waitpid(child, os.WUNTRACED)
    places = stack_probe.stack(child)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    print(json.dumps([named(places), stack_probe.stack(child)]))
"""


@pytest.mark.parametrize("depth", [0, 2000])  # The second fills many chunks of the frame stack.
def test_a_stack_reads_the_same_from_another_process(python, depth):
    env = {"PYTHONPATH": str(python.sh.build / "tests/hosts")}
    done = python.run(python.script(PROGRAM), str(depth), env=env)
    (expected, from_within), (from_outside, once_gone) = map(json.loads, done.stdout.splitlines())
    names = ["stop", *["descend"] * (depth + 1), "generate", "<module>"]
    assert [name for name, _ in expected] == names
    assert from_within == expected
    assert from_outside == expected[1:]
    assert once_gone is None
