# The loops that Python's prices are fitted to. Each runs in turn with recording off and on, for
# argv[1] seconds in all. It prints each loop's name, and its CPU time with recording off.
import bisect
import fractions
import heapq
import itertools
import shlex
import sys
import time
import zlib

import opscope

NUMBERS = [i * 31 % 1009 for i in range(3000)]
TEXT = " ".join(f"'word {i}' --flag={i}" for i in range(250))


class Point:
    def __init__(self, x):
        self.x = x

    def moved(self, by):
        return self.x + by

    def __getitem__(self, i):
        return i


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


def squares(n):
    for i in range(n):
        yield i * i


def loop_floats():
    x = y = 0.1
    for _ in range(40000):
        x, y = x * 0.5 - y * y + 0.1, x * y + 0.2


def loop_branches():
    for n in range(1, 700):
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1


def loop_moves():
    a, b, c = 1, 2, None
    for _ in itertools.repeat(None, 80000):
        a, b = b, a
        if c is not None or a is b:
            break


def loop_lists():
    items = NUMBERS[:350]
    for i in range(len(items)):
        for j in range(i):
            if items[j] > items[i]:
                items[i], items[j] = items[j], items[i]


def loop_dicts():
    counts = {}
    for n in NUMBERS * 15:
        counts[n] = counts.get(n, 0) + 1


def loop_fields():
    point = Point(0)
    for _ in range(80000):
        point.x = point.x + 1 & 127


def loop_builtins():
    heap = []
    for n in NUMBERS * 4:
        heapq.heappush(heap, max(n, bisect.bisect(heap, abs(n))))


def loop_text():
    for word in TEXT.split() * 20:
        word.strip("'").upper().partition("=")


def loop_recursion():
    for n in NUMBERS * 2:
        gcd(n + 5000, 987)


def loop_methods():
    point = Point(1)
    for i in range(50000):
        point.moved(i)


def loop_callbacks():
    point = Point(1)
    for _ in range(6):
        max(NUMBERS, key=lambda n: point[n])


def loop_instances():
    for i in range(20000):
        Point(i)


def loop_yields():
    sum(squares(30000))
    for _ in squares(30000):
        pass


def loop_shlex():
    shlex.split(TEXT)


def loop_fractions():
    sum(fractions.Fraction(n, 7) * 3 for n in NUMBERS[:1200])


def loop_native():
    for _ in range(25):
        zlib.compress(TEXT.encode() * 2)


times = {loop: 0.0 for name, loop in list(globals().items()) if name.startswith("loop_")}
while time.process_time() < float(sys.argv[1]):
    for loop in times:
        start = time.thread_time()
        loop()
        times[loop] += time.thread_time() - start
        with opscope.profile():
            loop()
for loop, seconds in times.items():
    print(loop.__name__, seconds)
