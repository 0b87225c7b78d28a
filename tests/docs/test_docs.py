"""The commands in the manual work, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

# These build the checkout or run these very tests. tests/scripts and tests/install try them.
PROJECT_SCRIPT = re.compile(r"^\s*(\./)?(scripts/(run|test|lint|deb)|\.ci/run)\b.*$", re.MULTILINE)


def commands_of(page):
    blocks = [
        re.sub(f"(?m)^{indent}", "", text)
        for indent, language, text in FENCE.findall(page.read_text())
        if language == "sh"
    ]
    return PROJECT_SCRIPT.sub("", "".join(blocks)).strip()


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=name_of)
def test_the_commands_on_a_page_succeed_in_order(sh, page):
    shutil.copytree(ROOT / "examples", sh.folder / "examples")
    path = f"{sh.build / 'examples'}:{sh.env['PATH']}"
    sh.run("bash", "-ex", "-c", commands_of(page), env={"PATH": path}, timeout=600)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_on_a_page_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", FENCE.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
