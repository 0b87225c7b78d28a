"""Makes and frees threads, stacks and code while the sampler looks at them."""

import sys
import threading

import opscope


def down(depth):
    return 1 + down(depth - 1) if depth else sum(i * i for i in range(50))


def work():
    for number in range(40):
        down(number * 8)
        exec(f"for i in range(100): i + {number}", {})


sys.setswitchinterval(1e-4)
for _ in range(3):
    with opscope.profile():
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        work()
        for thread in threads:
            thread.join()
