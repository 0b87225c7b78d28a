# first() runs very many small ops, second() a few large ones.

from compare import compare

DATA = [i * 7919 % 10007 for i in range(10000)]


def first():
    s = 0
    for i in range(120000):
        s += i
        s ^= 5
        s -= 3


def second():
    for _ in range(10):
        sorted(DATA)


compare(first, second)
