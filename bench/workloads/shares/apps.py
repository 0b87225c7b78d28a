# Ordinary code: first() runs libraries written in Python, second() counts words with regexes.
import collections
import pprint
import re
import tomllib

from compare import compare

TOML = "\n".join(f'[t{i}]\nname="item {i}"\nv=[1,2.5,{i}]' for i in range(150))
LOG = [f"GET /page/{i * 7919 % 503} took {i} ms for user{i % 37}" for i in range(2000)]


def first():
    return pprint.pformat(tomllib.loads(TOML))


def second():
    seen = collections.Counter()
    for line in LOG:
        seen.update(re.findall(r"\w+", line.lower()))
    return ",".join(sorted(seen))


compare(first, second)
