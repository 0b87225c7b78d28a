"""Reduces a profile to what is the same in every run of its program, on every machine."""

import hashlib
import re
from pathlib import PurePath

# Not every format has them, and the trees of all must agree.
WITHOUT_NATIVES = ["--collapse", r"^\[native\]$"]


def function_labels(report):
    return [
        f"{each['name']} ({PurePath(each['file']).name}:{each['line']})"
        for each in report["functions"]
    ]


def functions(report):
    """Each function's calls and ops."""
    rows = zip(function_labels(report), report["functions"])
    return [(label, each["calls"], each["ops"]) for label, each in rows]


def calls(report):
    """Each call edge and its count."""
    labels = function_labels(report)
    return [
        ((labels[each["caller"]], each["line"], labels[each["callee"]]), each["count"])
        for each in report["calls"]
    ]


def sites(report):
    """Each site, its count and its escapes."""
    labels = function_labels(report)
    return [
        (
            (labels[each["function"]], each["offset"], each["line"], each["op"]),
            each["count"],
            each["escapes"],
        )
        for each in report["sites"]
    ]


def tree(view):
    """Each path of calls and how often it was taken, from the text of `report --by tree`."""
    lines = view.split("\n\n")[1].splitlines()
    column = lines[0].index("function")
    path, rows = [], []
    for line in lines[1:]:
        branches, name, place = re.fullmatch(
            r"([ │├└]*)(.*?)(?:  +(\S.*))?", line[column:]
        ).groups()
        name = re.sub(r"^(<\w+>|main chunk) of .*", r"\1", name)  # The place has the file too.
        path[len(branches) // 2 :] = [f"{name} ({PurePath(place or '').name})"]
        rows.append((tuple(path), int(line[:column].split()[-1].replace(",", ""))))
    return rows


def ops_of_paths(folded):
    """The ops in each path of calls, from the folded stacks of a profile in mode count."""
    return [re.sub(r"\([^();]*/", "(", line) for line in folded.splitlines()]


def counts(sh, profile):
    """The exact parts of a profile, as sorted rows. What only a sample saw is left out."""
    report = sh.report("--raw", profile)
    parts = {
        "functions": [row for row in functions(report) if any(row[1:])],
        "calls": [row for row in calls(report) if row[1]],
        "sites": [row for row in sites(report) if row[1]],
        "pairs": [(each["first"], each["second"], each["count"]) for each in report["pairs"] or []],
    }
    if report["mode"] != "mixed":  # There the view shows only the paths that a sample fell in.
        flags = ["--raw", "--by", "tree", "--limit", "0", *WITHOUT_NATIVES]
        view = sh.run("opscope", "report", *flags, profile).stdout
        parts["tree"] = [row for row in tree(view) if row[1]]
    if report["mode"] == "count":
        folded = sh.run(
            "opscope", "convert", "-t", "folded", "-o", "-", *WITHOUT_NATIVES, profile
        ).stdout
        parts["tree ops"] = ops_of_paths(folded)
    return {name: sorted(rows, key=repr) for name, rows in parts.items()}


def natives(sh, profile):
    """The calls of each native from each line."""
    report = sh.report(profile)
    labels = function_labels(report)
    return sorted(
        (native["name"], labels[caller["function"]], caller["line"], caller["calls"])
        for native in report["natives"] or []
        for caller in native["callers"]
    )


def digest_lines(way, parts):
    def digest(rows):
        return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]

    return [f"{way}: {len(rows)} {name}, {digest(rows)}" for name, rows in parts.items() if rows]


def function_lines(parts):
    rows = [f"{calls:>7} {ops:>8}  {label}" for label, calls, ops in parts["functions"]]
    return ["  calls      ops  function", *rows]
