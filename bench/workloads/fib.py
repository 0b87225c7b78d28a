# Call-heavy: about 7 million ops.
import sys


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


print(fib(int(sys.argv[1]) if sys.argv[1:] else 27))
