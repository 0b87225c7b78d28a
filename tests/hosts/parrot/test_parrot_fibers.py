"""Coroutines, continuations and tasks: a resume is no call, and a suspended one takes no time."""

import pytest
from profiled import Profile, marked_line

# In each program `worker` starts once and is resumed to call `leaf`, while `busy` takes the time.
SUBS = """
.sub leaf
    $I0 = 20000
  again:
    dec $I0
    if $I0 goto again
.end
.sub busy
    $I0 = 200000
  again:
    dec $I0
    if $I0 goto again
.end
"""

COROUTINE = """.sub main :main
    $I0 = 10
  again:
    worker()
    busy()
    dec $I0
    if $I0 goto again
.end
.sub worker
  again:
    $I0 = 1
    leaf()  # @call
    .yield ()
    goto again
.end"""

# It goes back to the very first op.
CONTINUATION = """.sub main :main
    $P1 = box 10
    $P0 = worker()
    busy()
    dec $P1
    unless $P1 goto done
    $P0()
  done:
.end
.sub worker
  again:
    $P0 = new "Continuation"
    set_label $P0, again
    leaf()  # @call
    .return ($P0)
.end"""

TASK = """.sub main :main
    $P0 = get_global "worker"
    $P1 = new "Task", $P0
    schedule_local $P1
    $I0 = 10
  again:
    pass
    busy()
    dec $I0
    if $I0 goto again
  linger:
    pass
    $P0 = get_global "worked"
    if null $P0 goto linger
.end
.sub worker
    $I0 = 10
  again:
    pass
    leaf()  # @call
    dec $I0
    if $I0 goto again
    $P0 = box 1
    set_global "worked", $P0
.end"""

# Only the scheduler's alarm gets it off the processor, at the branch to its first op.
PREEMPTED = """.sub main :main
    $P0 = get_global "worker"
    $P1 = new "Task", $P0
    schedule_local $P1
    pass
    pass
    pass
    $P0 = box 1
    set_global "ended", $P0
.end
.sub worker
  again:
    $P0 = get_global "ended"
    unless null $P0 goto done
    goto again
  done:
.end"""


def profile(sh, program, flags):
    sh.write("t.pir", program + SUBS)
    done = sh.run("opscope", "run", "-q", *flags.split(), "-o", "p", "t.pir")
    return Profile(sh.report("--raw", "p"), done)


@pytest.mark.parametrize("flags", ["-m count", "-m timed", "-m mixed", "-m calls", "-m sample"])
@pytest.mark.parametrize(
    "program", [COROUTINE, CONTINUATION, TASK], ids=["coroutine", "continuation", "task"]
)
def test_a_fiber_has_its_own_calls_lines_and_time(sh, program, flags):
    run = profile(sh, program, flags)
    names = [each["name"] for each in run["functions"]]
    lines = {each["line"] for each in run["calls"] if names[each["callee"]] == "parrot;leaf"}
    assert lines <= {marked_line(sh.folder / "t.pir", "call")}
    assert run.callers("parrot;busy") == {"parrot;main"}
    if flags != "-m sample":
        assert (run.calls("parrot;worker"), run.calls("parrot;leaf")) == (1, 10)
    if flags != "-m count":
        both = run.functions("parrot;worker") + run.functions("parrot;busy")
        assert sum(each["inclusive_ns"] for each in both) <= run["total_ns"]


@pytest.mark.parametrize("flags", ["-m count", "-m calls", "-f trace"])
def test_a_task_that_is_preempted_at_its_first_op_is_called_once(sh, flags):
    assert profile(sh, PREEMPTED, flags).calls("parrot;worker") == 1
