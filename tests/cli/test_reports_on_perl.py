"""The reports on profiles of real Perl programs, in every mode."""

import re

import pytest

PROGRAM = """\
my $double = sub { 2 * shift };
sub work {
    my $sum = 0;
    $sum += $double->($_) for 1 .. 1000;
    return $sum;
}
work();
"""


@pytest.fixture(autouse=True)
def perl_host(sh):
    if not (sh.build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")


def profile(sh, name, program, mode="count"):
    sh.write(f"{name}.pl", program)
    sh.run("opscope", "run", "-q", "-m", mode, "-o", f"{name}.opscope", "perl", f"{name}.pl")
    return f"{name}.opscope"


@pytest.mark.parametrize(
    "mode, unmeasured",
    [
        ("timed", {"samples"}),
        ("count", {"samples", "self_ns", "inclusive_ns"}),
        ("calls", {"samples", "ops"}),
        ("sample", {"calls", "ops"}),
        ("mixed", set()),
    ],
)
def test_json_has_null_for_exactly_what_a_mode_does_not_measure(sh, mode, unmeasured):
    program = PROGRAM + "work() while (times)[0] < 0.05;"
    functions = sh.report(profile(sh, "app", program, mode))["functions"]
    # Only samples tell work from waiting, and Perl has no collector.
    unmeasured = (
        unmeasured | {"gc_ns"} | ({"cpu_ns", "wait_ns"} if "samples" in unmeasured else set())
    )
    assert {key for row in functions for key, value in row.items() if value is None} == unmeasured


def test_annotate_shows_the_source_that_ran_after_the_file_has_changed(sh):
    profile(sh, "app", PROGRAM)
    sh.write("app.pl", "edited\n" * 9)
    listing = sh.run("opscope", "annotate", "--function", "work").stdout
    assert re.search(r"\$sum \+= .*\n +→ .*ANON.*: 1,000 calls", listing)
    assert "edited" not in listing


def test_diff_sees_only_the_real_change_in_a_renamed_and_shifted_script(sh):
    old = profile(sh, "old", PROGRAM)
    new = profile(sh, "new", "# one\n# two\n" + PROGRAM.replace("2 * shift", "1 + 2 * shift"))
    report = sh.run("opscope", "diff", old, new).stdout
    changes = re.findall(r"(?m)^ *([-+][\d,]+) .* (\w+\.pl:\d+)", report)
    assert changes == [("+2,000", "new.pl:3")] * 2


def test_a_hash_seed_makes_the_gate_pass_with_no_margin(sh):
    program = "my %h = map { $_ => 1 } 1 .. 5000; for (keys %h) { last if $_ == 7 }"
    sh.env.update(PERL_HASH_SEED="0", PERL_PERTURB_KEYS="0")
    runs = [profile(sh, name, program) for name in ("old", "new")]
    assert "unchanged" in sh.run("opscope", "diff", "--fail-above", "0", *runs).stdout


def test_the_default_profile_has_the_children_of_its_own_run_only(sh):
    for children in (3, 2):
        profile(sh, "app", PROGRAM + f"fork or work(), exit for 1 .. {children}; 1 while wait > 0;")
    functions = sh.report()["functions"]
    assert [row["calls"] for row in functions if row["name"] == "main::work"] == [3]


def test_a_named_file_is_one_process_and_a_warning_says_what_is_missing_or_stale(sh):
    def warnings(words):
        return sh.run("sh", "-c", f"opscope report {words}").stderr

    profile(sh, "app", "fork and wait")
    (stale,) = sh.folder.glob("app.opscope.*")
    advice = warnings("app.opscope").partition("for all, name ")[2]
    assert advice == "app.opscope app.opscope.[0-9]*\n"
    assert warnings(advice) == ""
    profile(sh, "app", "fork and wait")
    assert re.findall(r"(\S+) is no child", warnings(advice)) == [stale.name]


def test_a_page_compares_whole_runs(sh):
    old, new = (profile(sh, name, "fork and wait") for name in ("old", "new"))
    for named in ([new], []):
        page = sh.run("opscope", "convert", "-t", "html", "-o", "-", "--base", old, *named).stdout
        assert re.findall(r'"runs":(\d+)', page) == ["2", "2"]


def test_threads_are_listed_and_reported_apart(sh):
    profile(
        sh, "app", "use threads;\n" + PROGRAM + "threads->create(sub { work(); work() })->join;"
    )
    listing = sh.run("opscope", "report", "--by", "thread").stdout
    numbers = re.findall(r"(?m)^ *[\d.]+% +[\d,]+ +\d+ +(\d+)", listing)

    def calls_of_work(number):
        functions = sh.report("--thread", number)["functions"]
        return sum(row["calls"] for row in functions if row["name"] == "main::work")

    assert [calls_of_work(number) for number in sorted(numbers)] == [1, 2]


def test_the_gate_does_not_take_compensation_for_a_saving(sh):
    new = profile(sh, "app", PROGRAM, "timed")
    sh.run("opscope", "run", "-q", "-f", "pprof", "-o", "old", "app.pl")
    gate = ["opscope", "diff", "--fail-above", "1e9", "old", new]
    assert "only the new profile has its overhead taken out" in sh.run(*gate, status=1).stderr
    assert "Gate passed" in sh.run(*gate, "--raw").stdout
