# cheap() makes very many small calls, heavy() runs a few large ops.
# Unprofiled, it prints cheap's true share.
import sys
from time import process_time

DATA = [i * 7919 % 10007 for i in range(10000)]


def leaf(x):
    return x + 1


def middle(x):
    return leaf(x) + leaf(x)


def cheap():
    for i in range(60000):
        middle(i)


def heavy():
    for _ in range(10):
        sorted(DATA)


c = h = 0.0
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 40):
    t = process_time()
    cheap()
    u = process_time()
    heavy()
    c, h = c + u - t, h + process_time() - u
print(f"{100 * c / (c + h):.1f}")
