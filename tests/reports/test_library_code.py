"""A run of nothing but library code leaves `--mine` and the page's switch nothing to show."""

from sample_profiles import calls, op, switch

LIBRARY = "/usr/lib/python3.11/tokenize.py"
REASON = "Only [collapsed] is left: all the recorded code is library code, or matches --collapse."


def library_run(sh):
    records = switch("python;tokenize", 0x10, LIBRARY) + op("NOP", 1, 1000)
    return sh.write("library.pprof", f"CLI: python3\nVERSION:2\n{records}END_OF_RUNLOOP:1\n")


def test_mine_says_why_it_leaves_no_code(sh):
    profile = library_run(sh)
    for command in (["report"], ["report", "--by", "line"], ["annotate"], ["diff", profile]):
        assert REASON in sh.run("opscope", *command, "--mine", profile).stdout.splitlines()
    assert REASON not in sh.run("opscope", "report", profile).stdout


def test_mine_does_not_say_so_while_some_code_is_left(sh):
    profile = calls(sh, [("python;tokenize", LIBRARY, 1000)])
    assert REASON not in sh.run("opscope", "report", "--mine", profile).stdout


def test_each_view_of_the_page_says_once_why_my_code_is_empty(sh, page):
    profile = library_run(sh)
    page.open(profile)
    assert page.texts("#scope button") == ["All code", "My code"]
    assert REASON not in page.texts("p.warning")
    for view in ("overview", "functions"):
        page.open(profile, at=f"#{view}?mine=1")
        assert page.texts("p.warning").count(REASON) == 1
