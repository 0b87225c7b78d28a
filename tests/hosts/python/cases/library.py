"""Work for the standard library: parsers, generators, coroutines, operators and exceptions."""

import asyncio
import contextlib
import difflib
import fractions
import pprint
import textwrap
import tomllib


async def numbers():
    for i in range(5):
        await asyncio.sleep(0)
        yield i


async def total():
    return sum([i async for i in numbers()])


def work():
    text = "\n".join(f'[t{i}]\nname="item {i}"\nv=[1,2.5,{i}]' for i in range(60))
    lines = textwrap.wrap(pprint.pformat(tomllib.loads(text)), 50)
    list(difflib.unified_diff(lines, [line.replace("7", "x") for line in lines]))
    sum(fractions.Fraction(1, i) for i in range(1, 200))
    for _ in range(50):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            tomllib.loads("[a")
        with contextlib.suppress(StopIteration):
            job = total()
            while True:
                job.send(None)
