"""The traces that Parrot 8.2 wrote give their known figures, to us and to callgrind_annotate."""

import json
import re
from pathlib import Path

import pytest

TRACES = Path(__file__).parent.parent / "traces"
NAMES = sorted(path.name.split(".")[0] for path in TRACES.glob("*.expected.json"))


def expected(name):
    return json.loads((TRACES / f"{name}.expected.json").read_text())


def column(profile, key):
    return {(f["file"], f["name"]): f[key] for f in profile["functions"] if key in f}


def annotate(sh, *options):
    done = sh.run("callgrind_annotate", "--threshold=100", "--auto=no", "--show=ns", *options)
    assert done.stderr == ""
    rows = re.findall(r"^ *([\d,]+) \([ \d.]+%\)  (.*)$", done.stdout, re.MULTILINE)
    return {name: int(figure.replace(",", "")) for figure, name in rows}


@pytest.mark.parametrize("name", NAMES)
def test_a_trace_gives_its_known_figures(sh, name):
    known, got = expected(name), sh.report(TRACES / f"{name}.pprof")
    assert (got["total_ns"], got["ops"]) == (known["total_ns"], known["ops"])
    for key in "self_ns", "inclusive_ns", "calls":
        if column(known, key):
            assert column(got, key) == column(known, key)


@pytest.mark.parametrize("name", NAMES)
def test_canonical_output_keeps_its_functions_and_calls(sh, name):
    real, canonical = (sh.report(TRACES / f"{name}{kind}.pprof") for kind in ("", ".canon"))
    assert column(canonical, "ops") == column(real, "ops")
    assert column(canonical, "calls") == column(real, "calls")


@pytest.mark.parametrize("name", NAMES)
def test_callgrind_annotate_shows_the_known_figures(sh, name):
    known = expected(name)
    sh.run("pprof2cg", "-o", "x.out", TRACES / f"{name}.pprof")
    for key, option in ("self_ns", "--inclusive=no"), ("inclusive_ns", "--inclusive=yes"):
        shown = annotate(sh, option, "x.out")
        assert shown.pop("PROGRAM TOTALS") == known["total_ns"]
        shown.pop("???:(root)", None)
        wanted = {":".join(k).replace("\n", r"\x0a"): ns for k, ns in column(known, key).items()}
        if wanted:
            assert shown == wanted


def test_callgrind_keeps_each_call_of_a_line_and_the_ops_after_them(sh):
    (sh.folder / "sameline.pir").write_bytes((TRACES / "sameline.pir").read_bytes())
    sh.run("pprof2cg", "-o", "x.out", TRACES / "sameline.pprof")
    profile = sh.report(TRACES / "sameline.pprof")
    shown = sh.run("callgrind_annotate", "--show=ns", "--show-percs=no", "x.out").stdout
    source = (TRACES / "sameline.pir").read_text().splitlines()
    lines = [line for line in profile["lines"] if line["file"] == "sameline.pir"]
    assert lines
    for line in lines:
        assert f"{line['self_ns']:,}  {source[line['line'] - 1]}\n" in shown
    for call in profile["calls"]:
        callee = profile["functions"][call["callee"]]
        if callee["file"] == "sameline.pir" and callee["name"] != "parrot;main":
            assert f"=> sameline.pir:{callee['name']} ({call['count']}x)" in shown
