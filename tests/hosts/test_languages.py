"""A language is known only to its host's folder and its row of lineinfo/languages.hpp."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "lineinfo/languages.hpp"
OTHER_PROFILERS = ROOT / "profile/read/foreign.cpp"  # Names the formats that we do not read.
HOSTS = sorted(path.parent.name for path in ROOT.glob("hosts/*/meson.build"))

SHARED_SOURCES = [
    path
    for folder in ("lineinfo", "emitters", "runcore", "profile", "remote", "reports", "cli")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".cpp", ".hpp", ".c", ".h", ".js", ".css", ".html")
    and path not in (TABLE, OTHER_PROFILERS)
]
STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//.*|/\*[\s\S]*?\*/""")

# Parrot's pprof text, with its variables and its file's name, is a format that every host writes.
# A command's examples may show any interpreter.
NOT_A_LANGUAGE = re.compile(r'PARROT_PROFILING|parrot\.pprof|"opscope run .*?"')
PPROF_FOLDERS = ("runcore/session/", "profile/read/pprof/")


def languages_named_in(text):
    """Comments may name a language, to give an example or a reason."""
    code = NOT_A_LANGUAGE.sub("", STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", code)}
    return {host for host in HOSTS if words & {host, host + "s"}}


@pytest.mark.parametrize(
    "text, named",
    [
        ('if (language == "perl") { // Unlike Lua.', {"perl"}),
        ("const isLua = name.endsWith('.x'); /* Perl */", {"lua"}),
        ('getenv("PYTHON_HOME"); open("http://x/parrot")', {"python", "parrot"}),
        ('evaluate(properly, "PARROT_PROFILING_OUTPUT")', set()),
    ],
)
def test_the_search_for_names_sees_code_and_not_comments(text, named):
    assert languages_named_in(text) == named


def test_no_shared_code_names_a_language():
    named = [
        (name, host)
        for path in SHARED_SOURCES
        for name in [str(path.relative_to(ROOT))]
        for host in languages_named_in(path.read_text())
        if not (host == "parrot" and name.startswith(PPROF_FOLDERS))
    ]
    assert SHARED_SOURCES and named == []


def test_each_host_has_a_folder_a_row_and_an_option():
    rows = re.findall(r'\.name = "(\w+)"', TABLE.read_text())
    options = (ROOT / "meson_options.txt").read_text()
    features = set(re.findall(r"option\('(\w+)', type: 'feature'", options)) - {"tools", "tests"}
    assert sorted(rows) == sorted(features) == HOSTS


@pytest.mark.parametrize("host", HOSTS)
def test_the_command_recognises_a_host_that_was_not_built(sh, host):
    (sh.folder / "bin").mkdir()
    opscope = shutil.copy(sh.build / "cli/opscope", sh.folder / "bin")
    sh.write(host, "#!/bin/sh\n").chmod(0o755)
    refusal = sh.run(opscope, "run", f"./{host}", status=1).stderr
    assert f"built without its {host} host" in refusal and f"-D{host}=enabled" in refusal
