"""The project's own checks can fail, and count what really ran."""

import re
import shutil
import sys

import pytest

DOCTEST = "[doctest] test cases:  9 |  {} passed | {} failed | 1 skipped"


def junit(*cases):
    return (
        "<testsuite>" + "".join(f"<testcase>{case}</testcase>" for case in cases) + "</testsuite>"
    )


def score(sh, checks, status):
    script = f"""
        source "{sh.root}/scripts/common.sh"
        runner() {{ cp results.xml "$junit"; return "$1"; }}
        open_ledger; {checks}; close_ledger"""
    *_, before, last = sh.run("bash", "-c", script, status=status).stdout.splitlines()
    return f"{before}\n{last}" if before.endswith(" skipped") else last


@pytest.mark.parametrize(
    "results, runner_status, line",
    [
        (junit("", "", "<skipped/>"), 0, "1 skipped\n3 passed, 0 failed"),
        (junit("", "<failure/>", "<error/>"), 1, "2 passed, 2 failed"),
        (junit(""), 139, "2 passed, 1 failed"),
        (junit(), 0, "1 passed, 1 failed"),
        (
            junit(f"<system-out>{DOCTEST.format(9, 0)}</system-out>"),
            0,
            "1 skipped\n10 passed, 0 failed",
        ),
        (
            junit(f"<error/><system-out>{DOCTEST.format(9, 0)}</system-out>"),
            1,
            "1 skipped\n10 passed, 1 failed",
        ),
    ],
    ids=["passes", "failures", "runner crashed", "nothing ran", "doctest", "leak after doctest"],
)
def test_the_closing_line_counts_cases_and_checks(sh, results, runner_status, line):
    sh.write("results.xml", results)
    checks = f"check lint true; check tests runner {runner_status}"
    assert score(sh, checks, status=0 if " 0 failed" in line else 1) == line


def test_a_failed_check_fails_the_whole_though_later_ones_pass(sh):
    assert score(sh, "check one false; check two true", status=1) == "1 passed, 1 failed"


def test_the_summary_repeats_what_failed(sh):
    sh.write(
        "results.xml", '<a><testcase name="good"/><testcase name="bad"><error/></testcase></a>'
    )
    script = f"""
        source "{sh.root}/scripts/common.sh"
        runner() {{ cp results.xml "$junit"; }}
        open_ledger
        check quiet logged echo fine; check lint logged ls a.cpp; check tests runner
        close_ledger"""
    summary = sh.run("bash", "-c", script, status=1).stdout.partition("\n\n")[2]
    details = re.findall(r"(?m)^ +(.*)", summary)
    assert len(details) == 2 and "a.cpp" in details[0] and details[1] == "bad"
    assert summary.endswith("2 passed, 2 failed\n")


def test_ci_fails_when_it_cannot_get_the_other_versions(sh):
    """Runs .ci/run with no micromamba, and with all that would build or test succeeding."""
    for folder in (".ci", "scripts"):
        shutil.copytree(sh.root / folder, sh.folder / folder)
    for name in ("test", "lint"):
        sh.write(f"scripts/{name}", "#!/bin/sh\n")
    with open(sh.folder / "scripts/common.sh", "a") as common:
        for name in "need_packages configure compile unit_tests command_tests micromamba".split():
            common.write(f"{name}() {{ :; }}\n")
        common.write("ninja() { echo 'hosts/lua/5.4/opscope.so: cpp_LINKER'; }\n")
    summary = sh.run(".ci/run", status=1).stdout
    assert re.findall(r"(?m)^FAILED +\d+ s  (.*)", summary) == [
        "install the newest CPython",
        "install the newest Lua",
        "Perl 5.32",
        "Perl 5.44",
        "greenlet on CPython 3.14",
    ]
    assert re.fullmatch(r"\d+ passed, 5 failed", summary.splitlines()[-1])


def test_a_failed_install_from_conda_says_why(sh):
    script = f"""
        source "{sh.root}/scripts/common.sh"
        micromamba() {{ echo "the disk is full"; return 1; }}
        from_conda build-absent lua lua=5.5"""
    assert "the disk is full" in sh.run("bash", "-c", script, status=1).stderr


@pytest.mark.parametrize(
    "source, header, allowed",
    [
        ("hosts/lua/module.cpp", "runcore/record/recorder.hpp", True),
        ("hosts/lua/module.cpp", "cli/launch/launcher.hpp", False),
        ("hosts/lua/launch.cpp", "cli/launch/launcher.hpp", True),
        ("hosts/lua/launch.cpp", "runcore/record/recorder.hpp", False),
        ("hosts/lua/launch.cpp", "hosts/lua/vm.hpp", False),
        ("cli/a.cpp", "runcore/session/settings.hpp", True),
        ("cli/a.cpp", "runcore/record/recorder.hpp", False),
        ("cli/launch/a.cpp", "hosts/lua/vm.hpp", False),
        ("emitters/a.cpp", "profile/profile.hpp", False),
        ("lineinfo/a.cpp", "../emitters/mode.hpp", False),
    ],
)
def test_an_include_against_the_arrows_is_refused(sh, source, header, allowed):
    (sh.folder / source).parent.mkdir(parents=True)
    sh.write(source, f'#include <vector>\n#include "{header}"\n')
    checker = sh.root / "scripts/check_includes.py"
    done = sh.run(sys.executable, checker, source, status=0 if allowed else 1)
    assert (f"{source}:2:" in done.stderr) != allowed
