"""A resume is no call, a suspended fiber accrues nothing, and each call has its own line."""

import pytest

WITH_CALLS = ["timed", "count", "calls"]
WITH_TIMES = ["timed", "calls", "sample"]


@pytest.fixture
def greenlets(python):
    python.require("greenlet")
    return python


def lines_that_call(profile, name):
    names = [each["name"] for each in profile["functions"]]
    return {call["line"] for call in profile["calls"] if names[call["callee"]] == name}


SWITCHES = """
    import greenlet
    main = greenlet.getcurrent()
    class Odd:
        __getitem__ = staticmethod(main.switch)
    def direct(): pass
    def from_c(value): pass
    def wait():
        main.switch()
        x = 1  # @resumed
    def fiber():
        try:
            while True:
                wait()
                direct()
                next(map(from_c, iter(main.switch, None)))
                y = Odd()[0]
                z = 3  # @indexed
        except KeyError:
            w = 4  # @thrown
    fibers = [greenlet.greenlet(fiber) for _ in range(2)]
    for _ in range(31):
        for each in fibers:
            each.switch()
            v = 5  # @main
    for each in fibers:
        each.throw(KeyError)
"""


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_greenlets_are_counted_exactly(greenlets, mode):
    program = greenlets.script(SWITCHES)
    profile = greenlets.profile(program, mode=mode)
    expected = {"fiber": 2, "wait": 22, "direct": 20, "from_c": 20}
    assert {name: profile.calls(name) for name in expected} == expected
    assert [lines_that_call(profile, name) for name in ("direct", "from_c")] == [{14}, {15}]
    if mode != "calls":
        hits = {"resumed": 20, "indexed": 20, "thrown": 2, "main": 62}
        assert {mark: profile.line(program, mark)["hits"] for mark in hits} == hits


@pytest.mark.parametrize("mode", WITH_TIMES)
@pytest.mark.parametrize("switch", ["other.switch()", "for _ in iter(other.switch, ()): pass"])
def test_a_suspended_greenlet_accrues_nothing(greenlets, mode, switch):
    program = greenlets.script(
        f"""
        import greenlet, time
        main = greenlet.getcurrent()
        def suspended():
            main.switch()
        def running(other):
            {switch}
            while time.process_time() < 0.3: pass
        running(greenlet.greenlet(suspended))
        """
    )
    profile = greenlets.profile(program, mode=mode, flags=["--clock", "cpu"])
    suspended = sum(each["inclusive_ns"] for each in profile.functions("suspended"))
    assert suspended < profile.function("running")["self_ns"] / 10


@pytest.mark.parametrize("mode", WITH_TIMES)
def test_a_generator_that_passed_an_exception_on_accrues_nothing_afterwards(python, mode):
    program = python.script(
        """
        def inner():
            try:
                yield
            except KeyError:
                yield
        def outer():
            yield from inner()
        def running(generator):
            next(generator)
            generator.throw(KeyError)
            sum(range(10_000_000))
        running(outer())
        """
    )
    profile = python.profile(program, mode=mode, flags=["--clock", "cpu"])
    suspended = sum(each["inclusive_ns"] for each in profile.functions("outer"))
    assert suspended < profile.function("running")["self_ns"] / 10


@pytest.mark.parametrize("mode", WITH_CALLS)
def test_the_call_after_a_generator_is_resumed_has_its_own_line(python, mode):
    program = python.script(
        """
        import asyncio
        def stepped(): pass
        def awaited(): pass
        def cancelled(): pass
        def generate():
            while True:
                yield
                stepped()
        async def job():
            try:
                while True:
                    await asyncio.sleep(0)
                    awaited()
            finally:
                cancelled()
        async def main():
            task = asyncio.create_task(job())
            for _ in zip(range(11), generate()):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
        asyncio.run(main())
        """
    )
    profile = python.profile(program, mode=mode)
    calls = {"generate": 1, "job": 1, "stepped": 10, "awaited": 10, "cancelled": 1}
    assert {name: profile.calls(name) for name in calls} == calls
    lines = [lines_that_call(profile, name) for name in ("stepped", "awaited", "cancelled")]
    assert lines == [{8}, {13}, {15}]
