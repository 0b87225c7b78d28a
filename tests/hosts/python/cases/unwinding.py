# Each way for control to leave a basic block other than at its end.
import contextlib, signal, sys


def plain():
    yield


def catching():
    try:
        yield
    except KeyError:
        yield


def returning():
    try:
        yield
    except KeyError:
        return 5


def closed_while_delegating():
    yield from plain()


def delegating(inner):
    x = yield from inner
    return x


class Pause:
    def __await__(self):
        yield


class Manager:
    async def __aenter__(self):
        await Pause()

    async def __aexit__(self, *details):
        await Pause()


async def numbers(error):
    yield 1
    await Pause()
    if error:
        raise error


async def consume(error):
    async with Manager():
        async for _ in numbers(error):
            x = 1
        y = 2
    return [each async for each in numbers(None)]


def groups():
    try:
        raise ExceptionGroup("", [KeyError(), OSError()])
    except* KeyError:
        x = 1
    finally:
        y = 2


def leaking():
    yield next(iter(()))


def bottomless():
    x = 1
    return bottomless() + x


class Failing:
    @property
    def value(self):
        return self[3] + 1

    def __getitem__(self, key):
        return self[key - 1] + 1 if key else {}[key]


def interrupted():
    signal.raise_signal(signal.SIGINT)
    x = 1


def attempt(action, *arguments):
    with contextlib.suppress(BaseException):
        action(*arguments)


sys.setrecursionlimit(100)
for _ in range(30):
    generator = closed_while_delegating()
    next(generator)
    generator.close()
    for make in plain, catching, returning, lambda: iter([1, 2]):
        for error in KeyError, GeneratorExit, StopIteration:
            generator = delegating(delegating(make()))
            next(generator)
            attempt(generator.throw, error)
            attempt(list, generator)
    attempt(plain().throw, KeyError)
    plain().close()
    for error in None, KeyError:
        for steps in range(1, 7):
            job = consume(error)
            for _ in range(steps):
                attempt(job.send, None)
            attempt(job.throw, OSError)
            attempt(job.close)
    for action in groups, interrupted:
        attempt(action)
    attempt(list, leaking())
    attempt(bottomless)
    attempt(lambda: Failing().value)
