# Real library code: about 3 million ops a round.
import difflib
import pprint
import sys
import textwrap
import tomllib

TEXT = "\n".join(f'[t{i}]\nname="item {i}"\nv=[1,2.5,{i}]' for i in range(600))


def round_trip():
    lines = textwrap.wrap(pprint.pformat(tomllib.loads(TEXT)), 50)
    list(difflib.unified_diff(lines, [line.replace("7", "x") for line in lines]))


for _ in range(int(sys.argv[1]) if sys.argv[1:] else 10):
    round_trip()
