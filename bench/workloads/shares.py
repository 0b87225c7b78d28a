# cheap() runs very many small ops, heavy() a few large ones.
# Unprofiled, it prints cheap's true share.
import sys
from time import process_time

DATA = [i * 7919 % 10007 for i in range(10000)]


def cheap():
    s = 0
    for i in range(120000):
        s += i
        s ^= 5
        s -= 3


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
