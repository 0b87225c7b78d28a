# first() pulls values through a pipeline of generators, and awaits coroutines.
# second() fills and merges sets and dicts, with few ops.
from compare import compare

WORDS = [f"w{i * 7919 % 20011}" for i in range(20000)]


def walk(depth):
    if depth == 0:
        yield 1
    else:
        yield from walk(depth - 1)
        yield depth
        yield from walk(depth - 1)


def running_total(values):
    total = 0
    for value in values:
        total += value
        yield total


async def double(value):
    return 2 * value


async def add_doubles(values):
    return sum([await double(value) for value in values])


def first():
    task = add_doubles(total for total in running_total(walk(12)) if total % 3)
    try:
        task.send(None)
    except StopIteration as done:
        return done.value


def second():
    lengths = dict(zip(WORDS, map(len, WORDS)))
    return sorted(set(lengths) - set(WORDS[::3]))


compare(first, second)
