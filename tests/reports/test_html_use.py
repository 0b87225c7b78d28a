"""Moving about the page: searching, sorting, scrolling, going back, and small or dark windows."""

from browser import frame
from sample_profiles import calls, record
from selenium.webdriver import ActionChains, Keys

MANY = [(f"f{i:03}", "a", 1000 + i) for i in range(300)]
LONG = (
    "sub leaf {} sub long {\nleaf();\n" + "$x++;\n" * 120 + "leaf(), long() if !$done++;\n} long();"
)


def test_a_search_lights_what_holds_a_hidden_match_and_enter_goes_there(sh, page):
    page.open(calls(sh, [("big", "a", 9_000_000), ("tiny", "a", 10), ("other", "a", 2_000_000)]))
    page.click(frame("big"))
    page.press("/", "tiny")
    assert page.all(frame("top") + ".holder") and not page.all(".frame.match")
    page.press(Keys.ENTER)
    assert page.texts(".frame.match") == ["tiny"]
    page.press("x")
    assert page.texts("[role=status]") == ["No match"]


def test_the_inverted_graph_has_self_costs_on_top_and_their_callers_beneath(sh, page):
    profile = record(sh, "count")
    page.open(profile)
    page.click("#callees-first")
    report = sh.report(profile)
    (total,) = [each for each in report["functions"] if each["name"] == "main::total"]
    share = page.box(frame("main::total"))["width"] / page.box(".flame")["width"]
    assert abs(share - total["ops"] / report["ops"]) < 0.01
    page.click(frame("main::total"))
    assert page.texts(".frame") == ["all", "main::total", "main::checkout", "(top level)"]


def test_sorting_the_hottest_keeps_them_and_the_search(sh, page):
    page.open(calls(sh, MANY))
    hottest = [row["Function"] for row in page.table("hot-functions")]
    page.press("/", "f29")
    page.click("#hot-functions-cost")
    assert [row["Function"] for row in page.table("hot-functions")] == hottest[::-1]
    assert page.js("search.value") == "f29"


def test_dragging_over_a_line_selects_its_text(sh, page):
    page.open(record(sh, "count"), at="#lines")
    page.click("#lines a.place")
    (code,) = [each for each in page.all("a.line code") if "sub fib" in each.text]
    left = -code.size["width"] // 2
    drag = ActionChains(page.driver).move_to_element_with_offset(code, left + 20, 0)
    opened = page.js("location.hash")
    drag.click_and_hold().move_by_offset(150, 0).release().perform()
    page.settle()
    assert "fib" in page.js("getSelection().toString()") and page.js("location.hash") == opened


def test_a_frame_stays_under_the_pointer_for_a_second_click(sh, page):
    page.resize(700, 500)
    page.open(record(sh, "count"))
    page.js("document.querySelector('.flame').scrollIntoView()")
    top = page.box(frame("main::total"))["top"]
    page.click(frame("main::total"))
    assert page.box(frame("main::total"))["top"] == top


def test_callers_have_a_row_for_each_line_and_a_link_scrolls_to_its_line(sh, page):
    page.open(record(sh, "count", program=LONG), at="#functions")
    page.click("#functions a.name", "main::leaf")
    assert sorted(row["Called at"] for row in page.table("callers")) == ["shop.pl:123", "shop.pl:2"]
    page.click("#callers a.name")
    page.js("scrollTo(0, 0)")
    page.click("#callers a.name", "main::long")
    assert 0 < page.box(".line[aria-current]")["top"] < page.js("innerHeight")
    assert page.texts(".line[aria-current] .number") == ["123"]
    for _ in range(40):
        ActionChains(page.driver).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(
            Keys.SHIFT
        ).perform()
        assert page.box(":focus")["top"] >= page.box(".labels")["bottom"] - 1


def test_back_brings_the_rows_the_scroll_and_the_focus_and_a_reload_the_theme(sh, page):
    page.open(calls(sh, MANY), at="#functions")
    page.settle()
    assert page.js("scrollY") == 0
    page.click(".more")
    page.click("#functions a.name", "f010")
    page.back()
    assert len(page.all("#functions tbody tr")) == 301 and page.texts(":focus") == ["f010"]
    assert 0 < page.box(":focus")["top"] < page.js("innerHeight")
    page.click("#theme")
    chosen = page.js("document.documentElement.style.colorScheme")
    page.driver.refresh()
    assert page.js("document.documentElement.style.colorScheme") == chosen != ""


def test_filters_look_in_every_column_of_text_and_a_line_leads_to_its_function(sh, page):
    profile = record(sh, "count")
    page.open(profile, at="#functions")
    page.press("/", "shop.pl:4 ")
    assert [row["Function"] for row in page.table("functions")] == ["main::fib"]
    page.open(profile, at="#escapes")
    page.press("/", "$price + ")
    assert len(page.table("escapes")) == 1
    page.open(profile)
    page.click("#hot-lines a.name", "main::total")
    assert page.texts("h1") == ["main::total"] and page.all(".line[aria-current]")


def test_the_legend_tells_namesakes_apart_and_colours_the_users_file(sh, page):
    folders = [f"/usr/lib/python3.11/p{i}" for i in range(9)]
    page.open(
        calls(sh, [(f"f{i}", f"{folder}/_parser.py", 9000) for i, folder in enumerate(folders)])
    )
    assert page.texts(".legend a")[:3] == ["app.pir", "p0/_parser.py", "p1/_parser.py"]


def test_the_timeline_keeps_the_busiest_threads(sh, page):
    program = """import threading, time
def busy():
    while time.thread_time() < 0.05: pass
for number, work in enumerate([lambda: time.sleep(0.005)] * 30 + [busy]):
    thread = threading.Thread(target=work, name=f"worker {number}")
    thread.start(); thread.join()"""
    sh.run("opscope", "run", "-q", "-o", "p", sh.write("a.py", program))
    page.open("p", at="#timeline")
    assert len(page.all(".lanes")) == 24 and page.texts("h2")[-1].endswith("worker 30")


def test_a_phone_shows_every_cost_without_scrolling_sideways(sh, page):
    page.resize(390)
    page.open(record(sh, "mixed"))
    for tab in page.texts("nav a"):
        page.click("nav a", tab)
        boxes = "[document.documentElement, ...document.querySelectorAll('.scroller, .details')]"
        assert page.js(f"{boxes}.every((box) => box.scrollWidth <= box.clientWidth)"), tab


CONTRASTS = """[...document.querySelectorAll('.frame')].map((frame) => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => (part / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const { color, backgroundColor, opacity } = getComputedStyle(frame);
  const ratio = light(color) / light(backgroundColor);
  return opacity * Math.max(ratio, 1 / ratio);
})"""


def test_frames_can_be_read_in_both_themes_under_a_search_and_a_zoom(sh, page):
    page.open(record(sh, "count"))
    page.click(frame("main::checkout"))
    for keys in ("", "total"):
        page.press("/", *keys)
        for _ in ("light", "dark"):
            page.click("#theme")
            assert min(page.js(CONTRASTS)) >= 4.5


def test_the_page_works_in_the_frame_of_a_notebooks_cell(sh, page):
    sh.run("opscope", "convert", "-o", "report.html", record(sh, "count"))
    code = (
        "import opscope; frame = opscope._extra('notebook').framed(open('report.html').read())\n"
        "print('<meta charset=utf-8>' + frame, file=open('book.html', 'w'))"
    )
    sh.run("/usr/bin/python3", "-c", code, env={"PYTHONPATH": str(sh.build / "hosts/python")})
    page.driver.get((sh.folder / "book.html").as_uri())
    page.driver.switch_to.frame(0)
    try:
        page.click("#tabs a", "Functions")
        page.click("#view a", "main::total")
        assert "Callers" in page.texts("#view h2") and "main::total" in page.texts("#view")[0]
    finally:
        page.driver.switch_to.default_content()
