"""Counts, lines and frames in the system's own perl."""

import pytest

ALL_EXACT = [("-m", "timed"), ("-m", "count"), ("-m", "mixed"), ("-m", "calls"), ("-f", "trace")]
WITH_PPROF = ALL_EXACT + [("-f", "pprof")]


@pytest.mark.parametrize("flags", WITH_PPROF)
def test_frames_left_by_die_are_gone(perl, flags):
    run = perl("die_unwind.pl", *flags)
    assert run.stdout == "51\n"
    assert [run.calls(f"main::{name}") for name in ("outer", "middle", "inner", "calm")] == [
        50,
        50,
        50,
        1,
    ]
    assert run.calls("(eval)") == 25
    assert run.callers("main::calm") == {"(top level)"}
    assert run.callers("main::outer") == {"(top level)", "(eval)"}
    if flags[1] != "count":
        assert run.function("main::calm")["inclusive_ns"] > 0.15e9


@pytest.mark.parametrize("mode", ["timed", "mixed", "sample"])
def test_a_loop_condition_keeps_its_own_line(perl, mode):
    run = perl("loop_condition.pl", "-m", mode)
    assert run.stdout == "5 5\n"
    assert run.line("cond")["self_ns"] > 0.2e9
    if mode != "sample":
        assert [run.line(mark)["hits"] for mark in ("cond", "body", "tail")] == [6, 5, 5]


def test_elsif_and_blocks_of_one_statement_keep_their_lines(perl):
    run = perl(
        """my ($a, $b, $c) = (0, 0, 0);
for (my $i = 0; $i < 10; $i++) {  # @for
    if ($i < 2) {  # @if
        $a++;  # @first
    }
    elsif ($i < 5) {  # @elsif
        $b++;  # @second
    }
    else {
        $c++;  # @third
    }
}
""",
        "-m",
        "count",
    )
    hits = {mark: run.line(mark)["hits"] for mark in "for if first elsif second third".split()}
    assert hits == {"for": 11, "if": 10, "first": 2, "elsif": 8, "second": 3, "third": 5}


def test_op_counts_are_those_of_the_op_tree(perl, sh):
    program = "sub f { my ($x, $y) = @_; my @z = ($x * $y, $x . $y); $z[0] + 1 }\nf(2, 3);\n"
    run = perl(program, "-m", "count")
    listing = sh.run("perl", "-MO=Concise,-exec,f", "t.pl").stdout.splitlines()[1:]
    expected = sorted(line.split()[2].split("(")[0].split("[")[0] for line in listing)
    index = run.report["functions"].index(run.function("main::f"))
    sites = [site for site in run.report["sites"] if site["function"] == index]
    assert sorted(site["op"] for site in sites) == expected
    assert len({site["offset"] for site in sites}) == len(sites)


CALLBACKS = """
use List::Util 'first';
package Tied { sub TIESCALAR { bless [] } sub FETCH { 7 } }
package Num { use overload '+' => \\&plus; sub plus { 1 } sub DESTROY { 1 } }
sub leaf { 1 }
sub by_value { $a <=> $b }
sub sorts { my @x = sort by_value 2, 1; @x = sort { leaf(); $a <=> $b } 2, 1 }
sub ties { tie my $t, 'Tied'; my $sum = $t + $t }  # @tie
sub adds { my $n = bless [], 'Num'; $n + 1; undef $n; 1 }
sub finds { first { eval { die } if $_ == 1; $_ == 3 } 1 .. 5 }
sub target { $_[0]-- ? goto &target : 1 }
sub jumps { goto &target }
sub retries { AGAIN: eval { goto AGAIN if $::tries++ < 3 } }
sub matches { 'aaa' =~ /(?:a(?{ leaf() }))*/ }
sorts(); ties(); adds(); finds(); jumps(my $n = 2); retries(); matches();
"""


@pytest.mark.parametrize("flags", WITH_PPROF)
def test_callbacks_are_children_of_their_callers(perl, flags):
    run = perl(CALLBACKS, *flags)
    expected = {
        "main::by_value": (1, {"main::sorts"}),
        "main::leaf": (4, {"main::sorts", "main::matches"}),
        "Tied::FETCH": (2, {"main::ties"}),
        "Num::plus": (1, {"main::adds"}),
        "Num::DESTROY": (1, {"main::adds"}),
        "main::__ANON__": (3, {"main::finds"}),
        "main::target": (3, {"(top level)"}),
        "main::retries": (1, {"(top level)"}),
        "main::matches": (1, {"(top level)"}),
    }
    assert {name: (run.calls(name), run.callers(name)) for name in expected} == expected


def test_magic_is_an_escape_once_per_op_and_a_callback_is_none(perl):
    run = perl(CALLBACKS, "-m", "count")
    functions = run.report["functions"]
    escapes = {
        (functions[site["function"]]["name"], site["op"]): site["escapes"]
        for site in run.report["sites"]
        if site["escapes"] and functions[site["function"]]["file"] == str(run.source)
    }
    assert escapes == {
        ("main::ties", "add"): 1,
        ("main::adds", "add"): 1,
        ("main::adds", "undef"): 1,
    }


def test_a_callback_that_dies_into_native_code_is_a_new_call_each_time(perl):
    run = perl("sub DESTROY { die } sub after { 1 } { my @x = map { bless [] } 1 .. 3 } after();")
    assert run.calls("main::DESTROY") == 3
    assert run.callers("main::after") == {"(top level)"}


def test_a_function_has_the_line_of_its_definition(perl):
    run = perl("late();\n\nsub late {  # @here\n\n    1;\n}\n")
    assert run.function("main::late")["line"] == run.line_number("here")


def test_evals_that_reuse_addresses_keep_their_own_lines(perl):
    run = perl('eval "\\n" x ($_ % 3) . q{$x++} for 1 .. 300;', "-m", "count")
    lines = [each for each in run.report["lines"] if each["file"].startswith("(eval at ")]
    assert sorted((each["line"], each["hits"]) for each in lines) == [(1, 100), (2, 100), (3, 100)]


def test_ever_new_evals_do_not_grow_the_profile(perl, sh):
    sizes = []
    for count in (2000, 20000):
        run = perl('eval "sub { $_ }->()" for 1 .. shift', "-m", "count", arguments=[count])
        assert run.calls("(eval)") == run.calls("main::__ANON__") == count
        sizes.append((sh.folder / "p").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_each_xs_function_that_a_site_calls_is_annotated(perl, sh):
    program = "$_->(1) for \\&utf8::is_utf8, \\&utf8::valid, sub { 1 }, \\&utf8::valid;"
    env = {"PARROT_PROFILING_ANNOTATIONS": "1", "PARROT_PROFILING_FILENAME": "stdout"}
    lines = sh.run("opscope", "run", "perl", "-e", program, env=env).stdout.splitlines()
    before_calls = [lines[n - 1] for n, line in enumerate(lines) if "op:entersub" in line]
    annotated = [line for line in before_calls if line.startswith("AN:")]
    assert len(before_calls) == 4
    assert annotated == [
        "AN:{x{name:xs}x}{x{value:utf8::%s}x}" % name for name in ("is_utf8", "valid", "valid")
    ]


@pytest.mark.parametrize("flags", ALL_EXACT)
def test_threads_are_counted_exactly(perl, flags):
    run = perl("threads.pl", *flags)
    assert run.stdout == "3000\n"
    assert (run.calls("main::tick"), run.calls("main::body")) == (3010, 2)


def test_threads_can_be_reported_apart(perl, sh):
    perl("threads.pl", "-m", "count")
    ticks = [
        function["calls"]
        for thread in range(3)
        for function in sh.report("--thread", thread, "p")["functions"]
        if function["name"] == "main::tick"
    ]
    assert sorted(ticks) == [10, 1000, 2000]


@pytest.mark.parametrize("flags", [("-m", "count"), ("-m", "sample"), ("-f", "trace")])
def test_deep_recursion_and_deep_nesting_are_followed(perl, flags):
    run = perl(
        """sub dive { $_[0] ? 1 + dive($_[0] - 1) : select undef, undef, undef, 0.1 }
sub TIESCALAR { bless [] } sub FETCH { $depth++ < 300 or return 0; tie my $t, 'main'; $t + 1 }
dive(200_000); print FETCH();""",
        *flags,
    )
    assert run.stdout == "300"
    if flags[1] == "sample":
        assert run.function("main::dive")["inclusive_ns"] > 0
    else:
        assert (run.calls("main::dive"), run.calls("main::FETCH")) == (200_001, 301)


def test_only_regions_are_recorded(perl):
    run = perl(
        """sub inside { 1 } sub outside { 1 }
sub region { Devel::Opscope::start(); inside(); Devel::Opscope::stop(); outside() }
outside(); region(); region();
my @results = Devel::Opscope::profile { inside(); (4, 5) };
eval { Devel::Opscope::profile { inside(); die } };
outside(); print "@results";""",
        "--paused",
        "-m",
        "count",
    )
    assert run.stdout == "4 5"
    assert (run.calls("main::inside"), run.calls("main::outside")) == (4, 0)
    assert run.calls("main::__ANON__") == 2
    assert run.callers("main::inside") == {"main::region", "main::__ANON__"}


@pytest.mark.parametrize("mode", ["sample", "mixed", "timed"])
def test_sleeps_alarms_and_errno_are_the_programs_own(perl, mode):
    run = perl("sleep_not_cut.pl", "-m", mode)
    assert run.stdout == "full 1 42\n"
    assert run.function("main::pause")["self_ns"] > 0.2e9


@pytest.mark.parametrize("mode", ["sample", "mixed", "timed", "calls"])
def test_the_cpu_clock_leaves_out_blocked_time(perl, mode):
    run = perl(
        """sub nap { select undef, undef, undef, 0.3 }
sub spin { 1 while (times)[0] + (times)[1] < 0.2 }
nap(); spin();""",
        *("-m", mode, "--clock", "cpu"),
    )
    assert sum(each["self_ns"] for each in run.functions("main::nap")) < 0.05e9
    assert run.function("main::spin")["self_ns"] > 0.05e9
