# Calls two functions in turn for argv[1] seconds of CPU time, and prints the first one's share.
import sys
from time import process_time


def compare(first, second):
    seconds = float(sys.argv[1]) if sys.argv[1:] else 1
    in_first = in_both = 0.0
    while in_both < seconds:
        start = process_time()
        first()
        in_first += process_time() - start
        second()
        in_both += process_time() - start
    print(f"{100 * in_first / in_both:.2f}")
