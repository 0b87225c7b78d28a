"""`report --by pair` tells neighbours in the code from jumps, whatever a host's offsets are."""

import re

# A pair in straight code, and the op that closes the program's loop.
STRAIGHT = {
    "perl": ("gv", "entersub"),
    "lua": ("GETUPVAL", "CALL"),
    "python": ("CALL", "LIST_APPEND"),
    "parrot": ("dec", "if"),
}
JUMP_BACK = {"perl": "unstack", "lua": "FORLOOP", "python": "JUMP_BACKWARD", "parrot": "if"}


def test_straight_code_is_adjacent_and_a_jump_back_is_not(host):
    host.run("-m count")
    table = host.sh.run("opscope", "report", "--by", "pair", "--limit", 0, "out").stdout
    rows = [line.split() for line in table.splitlines() if re.match(r" *<?[\d.]+% ", line)]
    marks = {(first, second): mark.lstrip("≤") for *_, mark, first, second in rows}
    assert marks[STRAIGHT[host.name]] == "100.0%"
    # Where the loop's last op also leads out of it, that can make the same pair.
    back = next(mark for pair, mark in marks.items() if pair[0] == JUMP_BACK[host.name])
    assert back == "never" or float(back.rstrip("%")) < 1
