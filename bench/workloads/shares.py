# cheap() runs very many small ops, heavy() a few large ones.
# Unprofiled, it prints cheap's true share.
from time import perf_counter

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
for _ in range(40):
    t = perf_counter()
    cheap()
    u = perf_counter()
    heavy()
    c, h = c + u - t, h + perf_counter() - u
print(f"{100 * c / (c + h):.1f}")
