"""Each export, as an independent reader of its format understands it."""

import json
import os
import re
import shutil
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest
from sample_profiles import calls, op, record, switch

HERE = Path(__file__).parent
FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
if not FLAMEGRAPH.exists():
    FLAMEGRAPH = shutil.which("flamegraph.pl")

ODD_NAMES = ["a;b", "a:b", "<lambda>", "step 12", "12", "bar|\\", "q\"'", "bad\udcff", "\x1b[31m"]
ODD_CALLEES = [(name, "app.pir", 0) for name in ODD_NAMES] + [("twin", f, 0) for f in "xy"]
ODD_CALLEES = [(name, file, 10**6 * (i + 1)) for i, (name, file, _) in enumerate(ODD_CALLEES)]


def convert(sh, target, *inputs):
    sh.run("opscope", "convert", "-t", target, "-o", "export", *inputs)
    return sh.folder / "export"


def ours(sh, profile, key, *flags):
    """One figure of each function. Namesakes are summed, and zeros left out."""
    figures = Counter()
    for function in sh.report(*flags, profile)["functions"]:
        figures[function["name"]] += function[key]
    return +figures


def by_name(pairs):
    figures = Counter()
    for label, figure in pairs:
        figures[re.sub(r" \(.*:\d+\)$", "", label)] += figure
    return +figures


def go_pprof(sh, export, *flags):
    """Rows of (name, flat, cumulative)."""
    done = sh.run("go", "tool", "pprof", "-top", "-nodefraction=0", "-unit=ns", *flags, export)
    assert done.stderr == ""
    rows = re.findall(r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", done.stdout)
    return [(name, int(flat), int(cumulative)) for flat, cumulative, name in rows]


def flame_graph(sh, export):
    """Rows of (name, width), without the root."""
    done = sh.run("perl", FLAMEGRAPH, "--minwidth=0", export)
    assert done.stderr == ""
    rows = re.findall(r"<title>(.*) \(([\d,]+) samples, [\d.]+%\)</title>", done.stdout)
    return [(name, int(width.replace(",", ""))) for name, width in rows if name != "all"]


def speedscope(sh, export):
    """By measure, rows of (name, self weight). The schema does not check indexes and counts."""
    sh.run("node", HERE / "read_speedscope.mjs", export)
    data = json.loads(export.read_text())
    names = dict(enumerate(frame["name"] for frame in data["shared"]["frames"]))
    measures = {}
    for view in data["profiles"]:
        stacks = [[names[frame] for frame in stack] for stack in view["samples"]]
        assert sum(view["weights"]) == view["endValue"]
        pairs = zip(stacks, view["weights"], strict=True)
        measures[view["name"]] = [(stack[-1], weight) for stack, weight in pairs]
    return measures


def chrome(sh, export):
    threads = json.loads(sh.run("node", HERE / "read_chrome.mjs", export).stdout)
    written = [event for event in json.loads(export.read_text())["traceEvents"] if "dur" in event]
    assert sum(map(len, threads)) == len(written), "the reader dropped badly nested frames"
    return threads


def chicken(sh, export):
    """Rows of (name, calls, seconds)."""
    text = sh.run("chicken-profile", "-decimals", "633", export).stdout
    rows = re.findall(r"(?m)^(.*?) +(\d+) +([\d.]+) +[\d.]+ +[\d.]+$", text)
    return [(name, int(count), float(seconds)) for name, count, seconds in rows]


def test_go_pprof_finds_our_times_ops_and_calls(sh):
    profile = record(sh)
    export = convert(sh, "proto", profile)
    rows = go_pprof(sh, export)
    assert by_name((name, flat) for name, flat, _ in rows) == ours(sh, profile, "self_ns")
    assert by_name((name, whole) for name, _, whole in rows) == ours(sh, profile, "inclusive_ns")
    for measure in ("ops", "calls"):
        rows = go_pprof(sh, export, f"-sample_index={measure}")
        assert by_name((name, flat) for name, flat, _ in rows) == ours(sh, profile, measure)


def go_pprof_header(sh, *inputs):
    text = sh.run("go", "tool", "pprof", "-raw", convert(sh, "proto", *inputs), env={"TZ": "UTC"})
    return dict(re.findall(r"(?m)^(Time|Duration): (.*)$", text.stdout))


def test_go_pprof_finds_when_the_earliest_run_began(sh):
    before = int(time.time())
    profile = record(sh)
    after = time.time()
    os.utime(sh.folder / profile, (0, 1))
    began = go_pprof_header(sh, profile)["Time"]
    assert before <= datetime.fromisoformat(began[:19] + "Z").timestamp() <= after

    text = calls(sh, [("f", "app.pir", 2 * 10**9 - 1000)])
    os.utime(sh.folder / text, ns=(0, 10**18 + 5))
    modified = "2001-09-09 01:46:40.000000005 +0000 UTC"
    assert go_pprof_header(sh, text) == {"Time": modified, "Duration": "2s"}
    assert go_pprof_header(sh, profile, text)["Time"] == modified
    assert go_pprof_header(sh, text, profile)["Time"] == modified


@pytest.mark.parametrize("mode, key", [("count", "ops"), ("calls", "self_ns")])
def test_go_pprof_opens_on_what_the_mode_measured(sh, mode, key):
    profile = record(sh, mode)
    rows = go_pprof(sh, convert(sh, "proto", profile))
    assert by_name((name, flat) for name, flat, _ in rows) == ours(sh, profile, key)


# `work` is on more paths than get a part of every line, and has code in two files.
MANY_PATHS = """\
sub work {
    my $sum = 0;
    $sum += $_ for 1 .. $_[0];
#line 50 "other.pl"
    $sum;
#line 7 "shop.pl"
}
""" + "".join(
    f"sub f{i} {{\n work({3000 * i}) }} f{i}();\n" for i in range(1, 25)
)


@pytest.mark.parametrize(
    "mode, flags, key",
    [
        ("timed", [], "self_ns"),
        ("mixed", ["-sample_index=wall"], "self_ns"),
        ("mixed", ["-sample_index=ops"], "ops"),
    ],
)
def test_go_pprof_finds_the_cost_of_each_line_and_still_of_each_function(sh, mode, flags, key):
    profile = record(sh, mode, program=MANY_PATHS)
    export = convert(sh, "proto", profile)
    lines = by_name(
        (name.split()[-1], flat) for name, flat, _ in go_pprof(sh, export, "-lines", *flags)
    )
    expected = by_name(
        (f"{it['file']}:{it['line']}", it[key]) for it in sh.report(profile)["lines"]
    )
    assert lines == expected and "shop.pl:3" in lines
    functions = by_name((name, flat) for name, flat, _ in go_pprof(sh, export, *flags))
    assert functions == ours(sh, profile, key)


def test_go_pprof_lists_a_callee_s_cost_on_the_line_that_calls_it(sh):
    profile = record(sh, "count")
    export = convert(sh, "proto", profile)
    listing = sh.run("go", "tool", "pprof", "-list", "main::total", export).stdout
    flat, whole = map(int, re.search(r"(\d+) +(\d+) +8: +\$sum = \$price", listing).groups())
    assert whole - flat == ours(sh, profile, "ops")["Price::__ANON__"] > 0


def test_a_proto_file_larger_than_the_compressor_s_buffer_is_whole(sh):
    callees = [(f"f{i**7 % 10**18:x}", "app.pir", i) for i in range(1, 6000)]
    export = convert(sh, "proto", calls(sh, callees))
    assert export.stat().st_size > 1 << 16
    assert len(go_pprof(sh, export)) == len({name for name, _, _ in callees}) + 1


def test_flamegraph_draws_each_function_as_wide_as_its_inclusive_time(sh):
    profile = record(sh)
    widths = by_name(flame_graph(sh, convert(sh, "folded", profile)))
    assert widths == ours(sh, profile, "inclusive_ns")


def test_folded_weighs_by_ops_in_count_mode(sh):
    profile = record(sh, "count")
    widths = by_name(flame_graph(sh, convert(sh, "folded", profile)))
    assert widths["main::fib"] == ours(sh, profile, "ops")["main::fib"] > 0


def test_speedscope_gets_a_profile_for_each_measure(sh):
    profile = record(sh)
    measures = speedscope(sh, convert(sh, "speedscope", profile))
    assert list(measures) == ["time", "ops"]
    assert by_name(measures["time"]) == ours(sh, profile, "self_ns")
    assert by_name(measures["ops"]) == ours(sh, profile, "ops")


@pytest.mark.parametrize("form", ["trace", "pprof"])
def test_chrome_nests_the_real_frames_of_a_stream(sh, form):
    profile = record(sh, form=form)
    (frames,) = chrome(sh, convert(sh, "chrome", profile))
    stacks = [[re.split("::|;", name)[-1] for name in frame["stack"]] for frame in frames]
    assert sum(stack[-2:] == ["checkout", "total"] for stack in stacks) == 2
    assert max(stack.count("fib") for stack in stacks) >= 9
    times = [frame["ns"] for frame in frames if frame["stack"][-1].endswith("checkout")]
    raw = ours(sh, profile, "inclusive_ns", "--raw")
    (whole,) = [ns for name, ns in raw.items() if "checkout" in name]
    assert sum(times) == pytest.approx(whole, abs=2 * 125)


def test_chrome_draws_the_timeline_of_sampled_totals(sh):
    (spans,) = chrome(sh, convert(sh, "chrome", record(sh, "sample")))
    assert {len(span["stack"]) for span in spans} == {1}
    assert sum(span["ns"] for span in spans if span["stack"] == ["main::checkout"]) > 0.1e9


def test_chrome_gives_merged_runs_a_track_each(sh):
    first = calls(sh, [("one", "a", 5000)], "1.pprof")
    second = calls(sh, [("two", "a", 7000)], "2.pprof")
    assert chrome(sh, convert(sh, "chrome", first, second)) == [
        [{"stack": ["top"], "ns": 6000}, {"stack": ["top", "one"], "ns": 5000}],
        [{"stack": ["top"], "ns": 8000}, {"stack": ["top", "two"], "ns": 7000}],
    ]


def test_chrome_drops_the_shortest_frames_of_a_long_run_and_says_so(sh):
    brief = [("brief", "a", 200)] * 100_001
    profile = calls(sh, [*brief, ("slow", "a", 9000), *brief])
    done = sh.run("opscope", "convert", "-o", "run.json", profile)
    assert "shorter than 256 ns" in done.stderr
    (frames,) = chrome(sh, sh.folder / "run.json")
    assert [frame["stack"] for frame in frames] == [["top"], ["top", "slow"]]
    assert frames[0]["ns"] == pytest.approx(sh.report(profile)["total_ns"], abs=125)


@pytest.mark.parametrize(
    "mode, count, time", [("calls", "calls", "inclusive_ns"), ("sample", "samples", "self_ns")]
)
def test_chicken_profile_finds_our_counts_and_times(sh, mode, count, time):
    profile = record(sh, mode)
    rows = chicken(sh, convert(sh, "chicken", profile))
    assert by_name((name, number) for name, number, _ in rows) == ours(sh, profile, count)
    seconds = by_name((name, seconds) for name, _, seconds in rows)
    for name, ns in ours(sh, profile, time).items():
        assert seconds[name] == pytest.approx(ns / 1e9, abs=1e-5)


@pytest.mark.parametrize(
    "target, read",
    [
        ("proto", lambda sh, file: [row[:2] for row in go_pprof(sh, file)]),
        ("folded", flame_graph),
        ("speedscope", lambda sh, file: speedscope(sh, file)["time"]),
        ("chrome", lambda sh, file: [(it["stack"][-1], it["ns"]) for it in chrome(sh, file)[0]]),
        (
            "chicken",
            lambda sh, file: [(row[0], round(row[2], 4) * 1e9) for row in chicken(sh, file)],
        ),
    ],
)
def test_odd_names_stay_whole_and_distinct(sh, target, read):
    rows = dict(read(sh, convert(sh, target, calls(sh, ODD_CALLEES))))
    del rows["top"]
    assert sorted(rows.values()) == pytest.approx([ns for _, _, ns in ODD_CALLEES])
    assert {"twin (x:2)", "twin (y:2)", "bad\\xff"} < set(rows)
    assert any("lambda" in name for name in rows)


def test_functions_that_share_a_name_and_a_place_stay_distinct(sh):
    text = "".join(switch("anon", sub, sub=sub) + op("returncc", 2, sub) for sub in (10, 11, 12))
    export = convert(sh, "folded", sh.write("a.pprof", f"CLI: vm\nVERSION:2\n{text}"))
    widths = dict(flame_graph(sh, export))
    assert sorted(widths.values()) == [10, 11, 12]


def test_callgrind_annotate_finds_our_totals(sh):
    profile = record(sh, "count")
    text = sh.run("callgrind_annotate", "--auto=no", convert(sh, "callgrind", profile)).stdout
    assert re.search(rf"{sh.report(profile)['ops']:,} .*PROGRAM TOTALS", text)


def test_a_trace_becomes_pprof_text_with_the_same_totals(sh):
    profile = record(sh, form="trace")
    before, after = sh.report("--raw", profile), sh.report(convert(sh, "pprof", profile))
    assert (after["ops"], after["total_ns"]) == (before["ops"], before["total_ns"])


@pytest.mark.parametrize(
    "target, mode, mend",
    [
        ("chrome", "count", "-f trace"),
        ("chicken", "count", "-m calls"),
        ("pprof", "timed", "-f trace"),
    ],
)
def test_a_profile_that_lacks_the_data_is_refused_and_the_old_output_kept(sh, target, mode, mend):
    old = sh.write("export", "old")
    done = sh.run("opscope", "convert", "-t", target, "-o", old, record(sh, mode), status=1)
    assert mend in done.stderr
    assert old.read_text() == "old"
