"""Parses, formats and compares text with the standard library, as often as the argument says."""

import difflib
import pprint
import sys
import textwrap
import tomllib

import opscope

TEXT = "\n".join(f'[t{i}]\nname="item {i}"\nv=[1,2.5,{i}]' for i in range(20))


def round_trip():
    lines = textwrap.wrap(pprint.pformat(tomllib.loads(TEXT)), 50)
    changes = list(difflib.unified_diff(lines, [line.replace("7", "x") for line in lines]))
    try:
        tomllib.loads("v=[1,")
    except tomllib.TOMLDecodeError:
        print(len(changes))


# The ops of an import depend on the machine, so a first round does them all before recording.
round_trip()
with opscope.profile():
    for _ in range(int(sys.argv[1])):
        round_trip()
