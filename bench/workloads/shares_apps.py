# Ordinary code: cheap() runs libraries written in Python, heavy() counts words with regexes.
# Unprofiled, it prints the true share of cheap with all that it calls.
import collections
import pprint
import re
import sys
import tomllib
from time import process_time

TOML = "\n".join(f'[t{i}]\nname="item {i}"\nv=[1,2.5,{i}]' for i in range(150))
LOG = [f"GET /page/{i * 7919 % 503} took {i} ms for user{i % 37}" for i in range(2000)]


def cheap():
    return pprint.pformat(tomllib.loads(TOML))


def heavy():
    seen = collections.Counter()
    for line in LOG:
        seen.update(re.findall(r"\w+", line.lower()))
    return ",".join(sorted(seen))


c = h = 0.0
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 40):
    t = process_time()
    cheap()
    u = process_time()
    heavy()
    c, h = c + u - t, h + process_time() - u
print(f"{100 * c / (c + h):.1f}")
