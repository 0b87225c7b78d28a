"""The command line of opscope convert, and opscope run --html."""

import shutil

import pytest


@pytest.fixture
def trace(sh):
    return shutil.copy(sh.root / "tests/traces/v1.trace", sh.folder)


@pytest.mark.parametrize(
    "name, target",
    [
        ("a.html", "html"),
        ("callgrind.out.12", "callgrind"),
        ("a.callgrind", "callgrind"),
        ("a.pb.gz", "proto"),
        ("a.folded", "folded"),
        ("a.speedscope.json", "speedscope"),
        ("a.json", "chrome"),
        ("PROFILE.7", "chicken"),
        ("a.pprof", "pprof"),
    ],
)
def test_the_name_picks_the_format_and_every_conversion_gives_the_same_bytes(
    sh, trace, name, target
):
    sh.run("opscope", "convert", "-o", name, trace)
    named = sh.run("opscope", "convert", "-t", target, "-o", "-", trace, text=False).stdout
    assert (sh.folder / name).read_bytes() == named != b""


@pytest.mark.parametrize(
    "words, mend",
    [
        (["-t", "html"], "-o FILE"),
        (["-o", "profile.txt"], "give -t"),
        (["-t", "svg", "-o", "a"], "speedscope"),
        (["-o", "a.folded", "--base", "v1.trace"], "opscope diff"),
    ],
)
def test_bad_usage_names_its_mend(sh, trace, words, mend):
    assert mend in sh.run("opscope", "convert", *words, trace, status=2).stderr


def test_neither_the_profile_nor_the_base_is_overwritten(sh, trace):
    base = shutil.copy(trace, sh.folder / "base")
    before = base.read_bytes()
    for output in (trace, base):
        sh.run("opscope", "convert", "-t", "html", "--base", base, "-o", output, trace, status=1)
    assert (sh.folder / "v1.trace").read_bytes() == base.read_bytes() == before


@pytest.fixture
def program(sh):
    if not (sh.build / "hosts/perl/Devel").exists():
        pytest.skip("the Perl host is not built")
    return sh.write("a.pl", "print 'ran'; # a private remark\nexit 3;\n")


@pytest.mark.parametrize("flags", [[], ["--append"], ["-f", "trace"]])
def test_run_writes_the_page_that_convert_would_and_ends_as_the_program_did(sh, program, flags):
    sh.run("opscope", "run", *flags, "-o", "a.opscope", "--html", "a.html", program, status=3)
    page = sh.run("opscope", "convert", "-t", "html", "-o", "-", "a.opscope").stdout
    assert (sh.folder / "a.html").read_text() == page
    assert "a private remark" in page


def test_run_takes_the_overhead_out_of_its_page(sh, program):
    sh.run("opscope", "run", "-m", "timed", "-o", "p", "--html", "a.html", program, status=3)
    convert = ["opscope", "convert", "-t", "html", "-o", "-", "p"]
    page = (sh.folder / "a.html").read_text()
    assert page == sh.run(*convert).stdout != sh.run(*convert, "--raw").stdout


def test_a_page_holds_no_source_that_the_run_was_told_to_leave_out(sh, program):
    sh.run("opscope", "run", "--no-sources", "--html", "a.html", program, status=3)
    assert "a private remark" not in (sh.folder / "a.html").read_text()


@pytest.mark.parametrize(
    "flags, status",
    [
        (["--html", "a.html", "-f", "none"], 2),
        (["--html", "a.html", "-o", "stdout"], 2),
        (["--html", "a.html", "-o", "./a.html"], 2),
        (["--html", "missing/a.html"], 1),
        (["--html", "a.pl"], 1),
    ],
)
def test_run_refuses_an_impossible_page_before_the_program_starts(sh, program, flags, status):
    assert sh.run("opscope", "run", *flags, program, status=status).stdout == ""
