"""Files, packages and collapsed libraries, in profiles of real programs."""

import re

import pytest

APP = """\
import json, textwrap
import shop

def default(item):
    return item.cents

def render():
    text = json.dumps([shop.Price(n) for n in range(50)], default=default, indent=1)
    return textwrap.fill(text)

render()
"""

SHOP = """\
class Price:
    def __init__(self, cents):
        self.cents = cents
"""


def needs(sh, host):
    if not any((sh.build / "hosts" / host).rglob("*.so")):
        pytest.skip(f"the {host} host is not built")


@pytest.fixture
def app(sh):
    needs(sh, "python")
    (sh.folder / "shop").mkdir()
    sh.write("shop/__init__.py", SHOP)
    sh.write("app.py", APP)
    sh.run("opscope", "run", "-q", "-m", "count", "-o", "p", "python3", "app.py")
    return "p"


def by_name(report):
    return {function["name"]: function for function in report["functions"]}


def groups(sh, view, *flags):
    """Each row's self and inclusive ops, by its name."""
    text = sh.run("opscope", "report", "--by", view, "--limit", "0", *flags).stdout
    rows = re.findall(r"(?m)^ *\S+% +([\d,]+) +([\d,]+) +\S+% +[\d,]+ +(\S.*)$", text)
    return {name: [int(each.replace(",", "")) for each in costs] for *costs, name in rows}


def test_mine_gives_a_librarys_cost_to_the_lines_that_called_it(sh, app):
    whole, mine = sh.report(app), sh.report("--mine", app)
    assert {each["file"] for each in mine["functions"]} <= {
        str(sh.folder / "app.py"),
        str(sh.folder / "shop/__init__.py"),
        "",
    }
    assert mine["ops"] == whole["ops"] == sum(each["ops"] for each in mine["functions"])

    def line(report, number):
        (found,) = (
            each
            for each in report["lines"]
            if each["file"].endswith("app.py") and each["line"] == number
        )
        return found

    in_textwrap = groups(sh, "package", app, "--focus", "textwrap.py")["textwrap"]
    assert 0 < line(mine, 9)["ops"] - line(whole, 9)["ops"] <= in_textwrap[1]
    assert line(mine, 9)["hits"] == 1
    gained = by_name(mine)["render"]["ops"] - by_name(whole)["render"]["ops"]
    assert gained == sum(line(mine, n)["ops"] - line(whole, n)["ops"] for n in (8, 9))


def test_mine_keeps_what_a_library_calls_back(sh, app):
    mine = sh.report("--mine", app)
    names = [function["name"] for function in mine["functions"]]
    (call,) = (each for each in mine["calls"] if names[each["callee"]] == "default")
    assert (names[call["caller"]], call["line"], call["count"]) == ("render", 8, 50)
    tree = sh.run("opscope", "report", "--by", "tree", "--mine", app).stdout
    assert re.search(r"(?m) [├└] <module> of shop/__init__\.py ", tree)


def test_collapse_folds_only_what_matches(sh, app):
    report = sh.report("--collapse", "importlib", app)
    assert not [each for each in report["functions"] if "importlib" in each["file"]]
    assert by_name(report)["fill"] == by_name(sh.report(app))["fill"]


def test_a_file_has_the_cost_of_its_functions_and_counts_once_on_a_path(sh, app):
    report, files = sh.report(app), groups(sh, "file", app)
    for name, (own, inclusive) in files.items():
        assert own == sum(each["ops"] for each in report["functions"] if each["file"] == name)
        assert own <= inclusive <= report["ops"]
    assert files[str(sh.folder / "app.py")][1] > 0.9 * report["ops"]


def test_python_packages_are_the_top_level_imports_and_the_users_folders(sh, app):
    packages = groups(sh, "package", app)
    assert {"json", "textwrap", "importlib", f"{sh.folder}/", f"{sh.folder}/shop/"} <= set(packages)
    assert sum(own for own, _ in packages.values()) == sh.report(app)["ops"]


def test_perl_packages_are_those_in_the_names_of_subs(sh):
    needs(sh, "perl")
    sh.write("a.pl", "use Text::Wrap; sub show { wrap('', '', 'a b') } show();")
    sh.run("opscope", "run", "-q", "-m", "count", "-o", "p", "perl", "a.pl")
    assert {"main", "Text::Wrap", "Text::Tabs", "strict"} <= set(groups(sh, "package", "p"))
    assert list(groups(sh, "package", "--mine", "p")) == ["main"]


def test_lua_packages_are_the_installed_modules(sh):
    needs(sh, "lua")
    sh.write("a.lua", "require('dkjson').encode({ 1 })")
    sh.run("opscope", "run", "-q", "-m", "count", "-o", "p", "lua5.4", "a.lua")
    assert set(groups(sh, "package", "p")) == {"dkjson", "./"}
    assert [each["file"] for each in sh.report("--mine", "p")["functions"]] == ["a.lua"]


@pytest.mark.parametrize("target", ["html", "proto", "folded", "speedscope", "callgrind"])
def test_an_export_leaves_out_what_was_collapsed(sh, app, target):
    sizes = [
        len(sh.run("opscope", "convert", "-t", target, "-o", "-", *flags, app, text=False).stdout)
        for flags in ([], ["--mine"])
    ]
    assert sizes[1] < sizes[0] / 2


def test_metric_chooses_what_a_report_ranks_by(sh):
    needs(sh, "lua")
    sh.write("a.lua", "for _ = 1, 1000 do end")
    for mode in ("timed", "count"):
        sh.run("opscope", "run", "-q", "-m", mode, "-o", mode, "lua5.4", "a.lua")
    for command in ("report", "annotate"):
        assert "self ops" not in sh.run("opscope", command, "timed").stdout
        assert "self ops" in sh.run("opscope", command, "--metric", "ops", "timed").stdout
        assert (
            "no times" in sh.run("opscope", command, "--metric", "time", "count", status=1).stderr
        )


@pytest.mark.parametrize(
    "arguments",
    [
        "report --by line --sort inclusive",
        "report --by tree --sort name",
        "report --by escape --sort ops",
        "report --by timeline --metric ops",
        "report --by thread --focus main",
        "report --by pair --mine",
        "report --by pair --metric time",
        "diff --by op --sort inclusive a",
        "diff --by pair --collapse x a",
        "convert -t pprof -o out --mine",
        "convert -t callgrind -o out --metric ops",
    ],
)
def test_an_option_that_a_view_cannot_honour_is_an_error(sh, arguments):
    message = sh.run("opscope", *arguments.split(), "absent", status=2).stderr
    assert re.search("cannot|does not apply|has only", message)
