"""The HTML report, as a reader uses it in Chromium."""

import re

import pytest
from browser import frame
from sample_profiles import SHOP, calls, op, record, switch
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


def test_clicks_lead_from_a_frame_to_the_opcodes_of_a_line_and_back(sh, page):
    profile = record(sh, "count")
    page.open(profile)
    assert page.figures()["Ops"] == f"{sh.report(profile)['ops']:,}"
    page.click(frame("main::total"))
    assert not page.all(frame("main::fib"))
    assert page.all(frame("main::total"))[0].size["width"] == page.all(".flame")[0].size["width"]

    page.click(frame("main::total"))
    assert page.texts("h1") == ["main::total"]
    assert [(it["Function"], it["Calls"]) for it in page.table("callers")] == [
        ("main::checkout", "2")
    ]
    assert [it["Calls"] for it in page.table("callees")] == ["10,000"]

    page.click("a.line", "$price + $sum")
    (add,) = [row for row in page.table("ops") if row["Opcode"] == "add"]
    assert (add["Count"], add["Escapes"]) == ("10,000", "10,000")
    page.driver.refresh()
    assert add in page.table("ops"), "the address alone must lead to the same place"

    page.back()
    assert page.texts("h1") == ["main::total"] and not page.all("#ops")
    page.back()
    page.back()
    assert page.all(frame("main::fib"))


def test_the_keyboard_alone_leads_the_same_way(sh, page):
    page.open(record(sh, "count"))
    page.press("/", Keys.TAB)
    while page.driver.switch_to.active_element.get_attribute("id") != "frame-0":
        assert page.driver.switch_to.active_element.tag_name != "body"
        page.press(Keys.TAB)
    page.press(*[Keys.DOWN] * 3, Keys.RIGHT, Keys.ENTER, Keys.ENTER)
    assert page.texts("h1") == ["main::fib"]
    for _ in range(30):
        page.press(Keys.TAB)
        if "line" in page.driver.switch_to.active_element.get_attribute("class").split():
            break
    page.press(Keys.ENTER)
    assert {row["Opcode"]: row["Count"] for row in page.table("ops")}["lt"] == "354"


def test_search_marks_frames_and_sums_their_share(sh, page):
    page.open(calls(sh, [("parse_a", "a", 1000), ("parse_b", "a", 2000), ("emit", "a", 4000)]))
    page.press("/", "PARSE")
    assert page.texts(".frame.match") == ["parse_b", "parse_a"]
    assert page.texts("[role=status]") == ["30.0% matches"]


def test_callees_too_narrow_to_draw_become_one_frame_that_leads_to_them(sh, page):
    page.open(calls(sh, [(f"f{i}", "a", 1000) for i in range(1000)]))
    page.click(frame("1,000 small callees"))
    assert page.texts("h1") == ["top"]
    assert "995 left" in page.texts("#callees + .more")[0]


def test_tables_sort_filter_and_switch_measure(sh, page):
    callees = [("slow", "a", 9000), *[("often", "a", 10)] * 5, ("brief", "a", 20)]
    page.open(calls(sh, callees), at="#functions")

    def names():
        return [row["Function"] for row in page.table("functions")]

    assert names() == ["slow", "top", "often", "brief"]
    page.click("#by-ops")
    assert names()[:2] == ["top", "often"]
    page.click("th a", "Function")
    assert names() == ["brief", "often", "slow", "top"]
    page.click("th a", "Function")
    assert names() == ["top", "slow", "often", "brief"]
    page.press("/", "f")
    assert names() == ["often", "brief"]


@pytest.mark.parametrize(
    "mode, present, absent",
    [
        ("timed", {"Lines", "Opcodes", "Pairs", "Escapes"}, set()),
        ("count", {"Lines", "Opcodes", "Pairs", "Escapes"}, {"Timeline"}),
        ("calls", {"Functions"}, {"Lines", "Opcodes", "Pairs", "Escapes"}),
        ("sample", {"Lines", "Opcodes", "Timeline"}, {"Pairs", "Escapes"}),
        ("mixed", {"Lines", "Opcodes", "Pairs", "Escapes", "Timeline"}, set()),
    ],
)
def test_every_view_of_a_mode_draws_and_none_shows_what_was_not_measured(
    sh, page, mode, present, absent
):
    page.open(record(sh, mode))
    assert page.texts("#trust .badge") == [mode]
    assert ("Time" in page.figures()) == (mode != "count")
    tabs = page.texts("nav a")
    assert present <= set(tabs) and not absent & set(tabs)
    for tab in tabs:
        page.click("nav a", tab)
        drawn = page.texts("main")[0]
        page.click("main a.name, main a.place")
        assert page.all("h1, #sites")
        assert not re.search("NaN|undefined|Infinity|false", drawn + page.texts("main")[0])


def test_the_timeline_zooms_to_a_dragged_stretch(sh, page):
    page.open(record(sh, "sample"), at="#timeline")
    assert "main::checkout" in page.texts(".lanes .name")
    before = page.texts(".axis span")
    ActionChains(page.driver).drag_and_drop_by_offset(page.all(".plot")[0], 100, 0).perform()
    page.settle()
    assert before[0] == "0 ns" != page.texts(".axis span")[0]


def test_markup_in_source_stays_text(sh, page):
    line = 'my $s = "</script><i>&amp; <!-- ]]>"; # </style></pre> @DATA@ é'
    page.open(record(sh, "count", program=line + "\n"), at="#lines")
    assert page.table("lines")[0]["Source"] == line
    page.click("a.place")
    assert page.texts("a.line code") == [line]


def test_markup_in_names_stays_text(sh, page):
    names = ["</script><i>tilt</i>", "<!--<script>", "<h1>", "__proto__"]
    page.open(calls(sh, [(name, "<img src=x>", 9000) for name in names]))
    assert set(names) < set(page.texts(".frame"))
    for name in names:
        page.click("#hot-functions a", name)
        assert (page.texts("h1"), page.texts(".heading .place")) == ([name], ["<img src=x>:2"])
        assert not page.all("img, h1 i:not(.swatch)")
        page.back()


def test_the_difference_follows_functions_that_moved(sh, page):
    old = record(sh, "count", name="old")
    new = record(sh, "count", program="\n\n" + SHOP.replace("fib(10)", "fib(12)"), name="new")
    growth = sh.report(new)["ops"] - sh.report(old)["ops"]
    page.open("--base", old, new)
    assert page.figures()["Change"].startswith(f"+{growth:,}+")
    changes = [(row["Function"], row["Change"]) for row in page.table("changes")]
    assert changes == [("main::fib", f"+{growth:,}")]
    assert {row["Opcode"]: row["After"] for row in page.table("op-changes")}["lt"] == "930"
    page.click(frame("main::fib"))
    assert f"+{growth:,}" in page.texts(".details")[0]


def test_the_difference_warns_of_times_that_do_not_compare(sh, page):
    old, new = record(sh, form="pprof", name="old"), record(sh, name="new")
    page.open("--base", old, new)
    assert "only the new profile has its overhead taken out" in page.texts(".warning")[0]
    page.open("--raw", "--base", old, new)
    assert "overhead" not in "".join(page.texts(".warning"))


def test_a_timed_base_and_a_mixed_run_differ_in_ops_first_and_in_time_with_a_caveat(sh, page):
    page.open("--base", record(sh, "timed", name="old"), record(sh, "mixed", name="new"))
    assert page.figures()["Change"].startswith("0")
    assert "op counts, which are exact" in page.texts(".warning")[0]
    page.click("#by-time")
    assert "from timed mode and the new from mixed mode" in page.texts(".warning")[0]


def test_the_theme_follows_the_system_until_it_is_switched(sh, page):
    def is_dark():
        colour = page.all("body")[0].value_of_css_property("background-color")
        return int(re.search(r"\d+", colour)[0]) < 128

    page.open(calls(sh, [("f", "a", 1)]))
    for scheme in ("light", "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        assert is_dark() == (scheme == "dark")
    page.click("#theme")
    assert not is_dark()


def test_a_huge_profile_draws_little_yet_every_line_can_be_reached(sh, page):
    lines = range(1, 25_001)
    sh.write("app.pir", "".join(f"statement {line}\n" for line in lines))
    ops = "".join(op(name, line, line) for line in lines for name in "abcd")
    sh.write("huge.pprof", f"CLI: vm\nVERSION:2\n{switch('top', 16)}{ops}END_OF_RUNLOOP:1\n")
    page.open("huge.pprof")
    for view in ("#tab-lines", "#tab-opcodes", "main a.name", "main a.name"):
        page.click(view)
        assert len(page.texts("main *")) < 5000
    assert "statement 100" not in page.texts(".line code")
    page.click(".fold")
    page.click("a.line", "statement 100")
    assert [row["Time"] for row in page.table("ops")] == ["100 ns"] * 4


def test_a_profile_with_no_self_times_or_stacks_shows_what_it_has(sh, page):
    page.open(sh.root / "tests/traces/PROFILE.instrumented")
    assert "no self times" in page.texts(".warning")[0]
    first = page.table("hot-functions")[0]
    assert (first["Function"], first["With callees"]) == ("main", "75.0 ms")
    page.click("#hot-functions a", "fib")
    assert page.figures()["Calls"] == "21,891" and "Self time" not in page.figures()


@pytest.mark.parametrize(
    "name, source, comment, keywords",
    [
        ("a.lua", "local n = 1 + #arg -- one more", "-- one more", ["local"]),
        ("a.pl", "my $n = 1; --$n unless @ARGV; # one less", "# one less", ["my", "unless"]),
        ("tool", "#!/usr/bin/python3\nimport sys # at last", "# at last", ["import"]),
    ],
)
def test_source_is_coloured_as_its_language_writes_it(sh, page, name, source, comment, keywords):
    sh.run("opscope", "run", "-m", "count", "-o", "p", sh.write(name, source))
    page.open("p", at="#lines")
    (code,) = [each for each in page.all("td code") if comment in each.text]
    assert [each.text for each in code.find_elements(By.CLASS_NAME, "comment")] == [comment]
    assert [each.text for each in code.find_elements(By.CLASS_NAME, "keyword")] == keywords


def test_the_switch_to_my_code_shows_what_the_terminal_does_with_mine(sh, page):
    program = "use Text::Wrap; sub show { wrap('', '', 'a b ' x 500) } show();"
    profile = record(sh, "count", program=program)
    page.open(profile, at="#functions")
    assert page.texts("#view a.name").count("Text::Wrap::wrap") == 1

    def switch_to(label):
        page.all("#scope button")[page.texts("#scope button").index(label)].click()
        WebDriverWait(page.driver, 60, ignored_exceptions=[WebDriverException]).until(
            lambda _: page.texts('#scope [aria-pressed="true"]') == [label]
        )

    switch_to("My code")
    report = sh.report("--mine", profile)
    mine = {each["name"]: each for each in report["functions"]}
    natives = {f"{each['name']} [native]" for each in report["natives"]}
    assert set(page.texts("#view a.name")) == mine.keys() | natives
    page.click("#view a.name", "main::show")
    assert f"{mine['main::show']['ops']:,}" in " ".join(page.figures().values())
    switch_to("All code")
    assert "Text::Wrap::wrap" in page.texts("#view a.name")
