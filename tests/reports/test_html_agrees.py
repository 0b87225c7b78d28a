"""The page shows the figures, marks and warnings that the terminal does."""

import re
import shutil

import pytest
from browser import frame
from sample_profiles import SHOP, calls, record

WAYS = [(mode, "totals") for mode in ("mixed", "timed", "count", "sample", "calls")]
PROGRAM = SHOP + "use POSIX (); sub once { POSIX::floor(1) } once();"


def tables(sh, *words):
    """The rows of each table that a command prints, as lists of cells, and all its text."""
    text = sh.run("opscope", *words, "--limit", "0").stdout
    found = [
        [re.split(r"  +", row.strip()) for row in part.splitlines()] for part in text.split("\n\n")
    ]
    return [rows[1:] for rows in found[1:]], text


def plain(cell):
    """The terminal has one sign for unsampled and for none. The two round a tiny share alike."""
    return {"unsampled": "-", "–": "-", "0": "-", "": "-", "<0.1%": "0.0%"}.get(cell, cell)


def cells(page, name):
    """Each row of a table on the page, with the columns that have no title under their numbers."""
    labels, texts = page.texts(f"#{name} th"), page.texts(f"#{name} td")
    labels = [label or index for index, label in enumerate(labels)]
    return [dict(zip(labels, texts[at:])) for at in range(0, len(texts), len(labels) or 1)]


def figure_and_share(row, label):
    values = list(row.values())
    at = list(row).index(label)
    return plain(values[at + 1]), plain(values[at])


@pytest.mark.parametrize("mode, form", [*WAYS, ("timed", "pprof")])
def test_functions_lines_callees_and_warnings_are_the_same(sh, page, mode, form):
    profile = record(sh, mode, form, PROGRAM)
    focus = ["--focus", "shop.pl|floor"]
    (rows,), header = tables(sh, "report", *focus, profile)
    header += "" if mode == "calls" else tables(sh, "report", "--by", "line", profile)[1]
    page.open(profile)
    assert all(
        warning in header
        for warning in page.texts(".warning") + [page.texts("#trust")[0].removeprefix(mode)[:60]]
    )

    page.open(profile, at="#functions?q=main::")
    shown = {row["Function"]: figure_and_share(row, "Self") for row in cells(page, "functions")}
    names = ("main::checkout", "main::total", "main::fib", "main::once")
    printed = {name: (row[0], row[1]) for row in rows for name in names if name in row}
    assert "main::checkout" in printed and printed.items() <= shown.items()

    page.click("#functions a.name", "main::checkout")
    (_, _, callees), _ = tables(sh, "report", "--function", "main::checkout", profile)
    label = "Ops" if mode == "count" else "Time"
    assert sorted(figure_and_share(row, label) for row in cells(page, "callees")) == sorted(
        (row[0], row[1]) for row in callees if len(row) > 3
    )
    if mode != "calls":
        (lines,), _ = tables(sh, "report", "--by", "line", *focus, profile)
        page.open(profile, at="#lines?q=shop.pl")
        shown = {row["Line"]: figure_and_share(row, label) for row in cells(page, "lines")}
        assert shown == {
            cell: (row[0], row[1])
            for row in lines
            for cell in row
            if re.fullmatch(r"shop.pl:\d+", cell)
        }


@pytest.mark.parametrize("mode", ["mixed", "timed"])
def test_the_shares_of_pairs_and_of_lanes_are_the_same(sh, page, mode):
    profile = record(sh, mode)
    (pairs,), _ = tables(sh, "report", "--by", "pair", profile)
    page.open(profile, at="#pairs")
    first = cells(page, "pairs")[0]
    assert figure_and_share(first, "Count") == (pairs[0][0], pairs[0][1])

    (lanes, *_), text = tables(sh, "report", "--by", "timeline", profile)
    page.open(profile, at="#timeline")
    figures = page.texts(".lanes .figure")
    assert [figures[1], figures[0]] == lanes[0][:2]
    assert bool(page.texts(".warning")) == ("overhead left in" in text)
    assert page.texts(".warning") or mode != "timed"
    assert all(warning in text for warning in page.texts(".warning"))


def test_unsampled_code_has_no_time_and_little_sampled_code_a_mark_everywhere(sh, page):
    program = """sub never {} sub little { select undef, undef, undef, 0.003 }
        sub much { select undef, undef, undef, 0.1 } never(); little(); much();"""
    profile = record(sh, "mixed", program=program)
    page.open(profile, at="#functions")
    assert "0 ns" not in page.texts("#functions td")
    for function in sh.report(profile)["functions"]:
        page.open(profile, at="#functions")
        page.click("#functions a.name", function["name"])
        if function["name"].startswith("main::"):
            samples, per_call = function["samples"], page.figures()["Per call"]
            assert (per_call == "unsampled", per_call[0] == "~") == (samples == 0, 0 < samples < 10)


def test_the_difference_has_the_rows_and_the_warnings_of_diff(sh, page):
    old = record(sh, "count", program=SHOP + "sub dropped {} dropped();", name="old")
    sh.write("shop.pl", SHOP.replace("fib(10)", "fib(12)") + "kill 9, $$;")
    sh.run("opscope", "run", "-q", "-o", "new", "perl", "shop.pl", status=-9)
    (functions, lines, _), _ = tables(sh, "diff", old, "new")
    page.open("--base", old, "new")
    assert any(text.startswith("New: The profile is incomplete") for text in page.texts(".warning"))
    for name, printed in (("changes", functions), ("line-changes", lines)):
        shown = [
            [row[key] for key in ("Change", "By", "Before", "After")] for row in page.table(name)
        ]
        assert sorted(shown) == sorted(row[:4] for row in printed)
    assert {"Function": "main::dropped", "Defined at": "shop.pl:14"}.items() <= [
        row for row in page.table("changes") if row["By"] == "gone"
    ][0].items()

    page.click("#changes-change")
    assert [row["Function"] for row in page.table("changes")] == ["main::fib", "main::dropped"]
    page.all("#filter")[0].send_keys("drop ")
    assert [row["Function"] for row in page.table("changes")] == ["main::dropped"]


def test_changes_within_noise_are_hidden_until_they_are_asked_for(sh, page):
    old, new = (record(sh, "mixed", program=PROGRAM, name=name) for name in ("old", "new"))
    (functions, *_), _ = tables(sh, "diff", old, new)
    printed = [row for row in functions if len(row) > 4]
    page.open("--base", old, new)
    assert len(page.table("changes") if page.all("#changes") else []) == sum(
        "noise" not in row for row in printed
    )
    page.open("--base", old, new, at="#difference?noise=1")
    assert len(page.table("changes")) == min(len(printed), 20)


def test_a_format_or_mode_has_no_column_for_what_it_lacks(sh, page):
    page.open(record(sh, form="pprof"), at="#opcodes")
    assert "Escapes" not in page.texts("th")
    page.open(calls(sh, [("brief", "a", 16_000)]), at="#timeline")
    assert page.texts(".lanes .figure")[0] == "16.0 µs"
    page.open(record(sh, "calls"), at="#functions")
    page.click("#functions a.name", "main::total")
    assert page.texts(".labels span") == ["", "", "", "Line"]
    assert "    return $sum;" in page.texts(".line code")


def test_a_live_run_of_parrot_leads_to_a_page(sh, page):
    if not shutil.which("parrot") or not (sh.build / "hosts/parrot/preload.so").exists():
        pytest.skip("needs Parrot")
    shutil.copy(sh.root / "tests/traces/recursion.pir", sh.folder)
    sh.run("opscope", "run", "-q", "-m", "count", "-o", "p", "recursion.pir")
    busiest = max(
        (f for f in sh.report("p")["functions"] if "recursion" in f["file"]), key=lambda f: f["ops"]
    )
    page.open("p")
    assert page.all(frame(busiest["name"]))
    page.click("#hot-functions a", busiest["name"])
    page.click("a.line")
    assert page.figures()["Calls"] == str(busiest["calls"]) and page.table("ops")


@pytest.mark.parametrize(
    "ns, others_ns, expected",
    [
        (8_965, 6_965, ("50.0%", "8.97 µs")),
        (1_125, 14_875, ("6.3%", "1.13 µs")),
        (100_500, 98_500, ("50.0%", "101 µs")),
        (12_250_000, 12_248_000, ("50.0%", "12.3 ms")),
        (7_234_500_000_000, 1, ("100.0%", "7235 s")),
    ],
)
def test_a_half_rounds_up_in_both(sh, page, ns, others_ns, expected):
    profile = calls(sh, [("half", "a", ns), ("other", "a", others_ns)])
    (rows,), _ = tables(sh, "report", profile)
    page.open(profile, at="#functions?q=half")
    assert [figure_and_share(row, "Self") for row in cells(page, "functions")] == [expected]
    assert [(row[0], row[1]) for row in rows if any("half" in cell for cell in row)] == [expected]
