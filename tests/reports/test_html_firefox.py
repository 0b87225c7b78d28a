"""The main path through the page in a second browser."""

import shutil

import pytest
from browser import Page, firefox, frame
from sample_profiles import record
from selenium.webdriver import Keys


@pytest.mark.skipif(not shutil.which("geckodriver"), reason="needs Firefox and geckodriver")
def test_firefox_leads_from_the_flame_graph_to_a_line_and_back(sh):
    with firefox() as driver:
        page = Page(driver, sh)
        page.open(record(sh, "count"))
        page.click(frame("main::total"))
        assert not page.all(frame("main::fib"))
        page.click(frame("main::total"))
        assert page.texts("h1") == ["main::total"]
        page.click("a.line")
        assert page.table("ops")

        page.click("nav a", "Functions")
        page.press("/", "fib")
        assert [row["Function"] for row in page.table("functions")] == ["main::fib"]
        page.back()
        assert page.texts("h1") == ["main::total"]

        page.click("nav a", "Overview")
        page.press("/", "fib", Keys.ENTER)
        assert page.all(frame("main::fib")) and not page.all(frame("main::total"))
