# first() makes very many small calls, second() runs a few large ops.

from compare import compare

DATA = [i * 7919 % 10007 for i in range(10000)]


def leaf(x):
    return x + 1


def middle(x):
    return leaf(x) + leaf(x)


def first():
    for i in range(60000):
        middle(i)


def second():
    for _ in range(10):
        sorted(DATA)


compare(first, second)
