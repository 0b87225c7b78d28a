"""Coro's threads and Future::AsyncAwait's subs: a resume is no call, and a wait is no time."""

import pytest

# ASan cannot follow a longjmp on one of Coro's C stacks, and then reports sound stores there.
jumps_on_coros_stack = pytest.mark.unsanitized

COUNTING = [("-m", "count"), ("-m", "timed"), ("-m", "mixed"), ("-f", "trace"), ("-f", "pprof")]
NAP = "sub nap { select undef, undef, undef, $_[0] }\n"


def counts_calls(way):
    """pprof text has no way to tell a resume from a call."""
    return way[1] not in ("sample", "pprof")


def calls(run, *names):
    return [run.calls(f"main::{name}") for name in names]


def time_in(run, name):
    return sum(each["inclusive_ns"] for each in run.functions(f"main::{name}"))


def lines_that_call(run, name):
    names = [each["name"] for each in run["functions"]]
    return {each["line"] for each in run["calls"] if names[each["callee"]] == f"main::{name}"}


def test_each_coro_thread_has_its_own_calls_and_time(perl, way):
    run = perl("coro_cede.pl", *way)
    assert (run.stdout, run.stderr) == ("ok\n", "")
    for name in ("main::light", "main::heavy"):
        (caller,) = run.callers(name)
        assert caller.startswith("main::__ANON__")
    assert run.callers("main::nap") == {"main::light", "main::heavy"}
    assert run.callers("Coro::_coro_run") == set()
    if counts_calls(way):
        assert calls(run, "light", "heavy", "nap", "last_one") == [1, 1, 10, 1]
        assert run.callers("main::last_one") == {"(top level)"}
    if "count" not in way:
        top = run.functions("(top level)")
        light, heavy = time_in(run, "light"), time_in(run, "heavy")
        assert light > 0.08e9 and heavy > 0.25e9
        assert light + heavy + sum(each["inclusive_ns"] for each in top) <= run["total_ns"]


# Each of these blocks with a different C stack beneath it.
NESTED = """use Coro; use List::Util 'first';
sub leaf { 1 }
sub step { cede; leaf() }
sub TIESCALAR { bless [] } sub FETCH { step() } sub DESTROY { 1 }
sub plain { step() for 1 .. 3 }
sub ties { tie my $t, 'main'; my $x; $x = $t for 1 .. 3 }
sub sorts { my @x; @x = sort { step(); 0 } 1, 2 for 1 .. 3 }
sub finds { first { step(); 0 } 1 .. 3 }
sub evals { eval "step(); step(); 1" or die; eval "eval 'step()'" }
sub dies { eval { tie my $t, 'main'; first { my $x = $t; die } 1 } for 1 .. 3 }
my @work = (\\&plain, \\&ties, \\&sorts, \\&finds, \\&evals, \\&dies);
for (1 .. 20) {
    my @all = map { my $work = $_; async { $work->() } } @work;
    finds();
    $_->join for @all;
}
print 'ok';
"""


@jumps_on_coros_stack
def test_a_thread_may_cede_inside_a_nested_runloop(perl, way):
    run = perl(NESTED, *way)
    assert run.stdout == "ok"
    if counts_calls(way):
        assert calls(run, "plain", "ties", "sorts", "finds", "evals") == [20, 20, 20, 40, 20]
        assert calls(run, "step", "leaf", "FETCH", "dies") == [420, 420, 120, 20]
        assert run.calls("(eval)") >= 60
        assert run.callers("main::leaf") == {"main::step"}
        assert not run.callers("main::sorts") & {"main::ties", "main::step", "(top level)"}


def test_a_sample_in_a_subs_last_op_keeps_the_line_of_its_call(perl):
    program = "sub frees { my @x = map { [] } 1 .. 50_000; 1 }\nfrees() for 1 .. 20;"
    assert lines_that_call(perl(program, "-m", "sample"), "frees") == {2}


@jumps_on_coros_stack
def test_every_format_counts_the_same_ops_in_threads(perl):
    def counts(flags):
        run = perl(NESTED, *flags)
        return {
            name: sum(site["count"] for site in run.sites(f"main::{name}"))
            for name in ("step", "leaf", "ties", "sorts", "finds", "dies")
        }

    first, *others = map(counts, COUNTING)
    assert first["leaf"] == 420 * 3
    assert others == [first] * len(others)


ENDINGS = """use Coro; use Guard;
sub leaf { 1 } sub guarded { 1 } sub never { 1 } sub after { 1 }
sub parks { scope_guard { guarded() }; my @x = sort { schedule; 0 } 1, 2; never() }
sub quits { leaf(); terminate 7; never() }
sub catches { eval { schedule; never() }; leaf(); print $@ }
sub pooled { cede; leaf() }
sub watched { Coro::on_enter { leaf() }; Coro::on_leave { leaf() }; cede for 1 .. 2 }
my $parked = async { parks() }; cede; $parked->cancel;
print +(async { quits() })->join;
my $catcher = async { catches() }; cede; $catcher->throw("thrown\\n"); $catcher->ready; cede;
for (1 .. 3) { async_pool { pooled() } for 1 .. 2; cede for 1 .. 3 }
$Coro::State::WARNHOOK = sub { print @_ }; async_pool { die "died\\n" }; cede;
(async { watched() })->join;
after();
async { $! = 5; die "fatal\\n" }; cede; never();
END { after() }
"""


@jumps_on_coros_stack
def test_threads_end_in_every_way_as_they_do_unprofiled(perl, sh, way):
    run = perl(ENDINGS, *way, status=5)
    assert run.stdout == sh.run("perl", "t.pl", status=5).stdout == "7thrown\ndied\n"
    assert run["complete"]
    if counts_calls(way):
        assert calls(run, "parks", "quits", "catches", "pooled", "watched") == [1, 1, 1, 6, 1]
        assert calls(run, "guarded", "never", "after") == [1, 0, 2]
        assert run.calls("main::leaf") >= 10


def test_many_threads_share_their_c_stacks_as_they_do_unprofiled(perl, sh, way):
    program = """use Coro; sub work { cede for 1 .. 2 }
        my @all = map { async { work() } } 1 .. 3000; cede;
        print Coro::State::cctx_count(); $_->join for @all;"""
    run = perl(program, *way)
    assert run.stdout == sh.run("perl", "t.pl").stdout
    assert not counts_calls(way) or run.calls("main::work") == 3000


@pytest.mark.parametrize("loop", ["EV::run", "Coro::schedule"])
def test_an_event_loops_wait_is_not_the_sleeping_threads(perl, way, loop):
    run = perl(
        f"""use EV; use Coro; use Coro::AnyEvent; use Coro::EV;
        sub sleeper {{ Coro::AnyEvent::sleep 0.1 for 1 .. 4; EV::break; $Coro::main->ready }}
        async {{ sleeper() }}; {loop}; print 'ok';""",
        *way,
    )
    assert run.stdout == "ok"
    assert not counts_calls(way) or run.calls("main::sleeper") == 1
    if way[0] == "-f" and loop == "EV::run":
        assert "event loop" in run.stderr
    elif "count" not in way:
        assert time_in(run, "sleeper") < run["total_ns"] - 0.2e9


def test_bare_coro_states_are_followed(perl, way):
    run = perl(
        """use Coro::State; my ($main, $other) = Coro::State->new; sub leaf { 1 }
        sub body { while (1) { eval '$other->transfer($main); leaf()' } }
        $other = Coro::State->new(\\&body);
        eval '$main->transfer($other); 1' for 1 .. 2000; print 'ok';""",
        *way,
    )
    assert run.stdout == "ok"
    assert not counts_calls(way) or calls(run, "body", "leaf") == [1, 1999]


def test_threads_may_run_while_the_program_is_compiled(perl, way):
    run = perl("use Coro; sub f { cede } BEGIN { (async { f() })->join } f(); print 'ok'", *way)
    assert run.stdout == "ok"
    assert not counts_calls(way) or run.calls("main::f") == 2


def test_coro_may_be_loaded_first(perl):
    program = "sub f { cede } $_->join for map { async { f() } } 1 .. 3"
    assert perl(program, "-m", "count", "perl", "-MCoro").calls("main::f") == 3


def test_a_region_may_start_in_one_thread_and_stop_in_another(perl):
    run = perl(
        """use Coro; sub leaf { 1 } sub other { for (1 .. 3) { cede; leaf() } Devel::Opscope::stop }
        my $other = async { other() }; cede; cede; Devel::Opscope::start; $other->join; leaf();""",
        *("--paused", "-m", "count"),
    )
    assert calls(run, "other", "leaf") == [0, 2]


CEDES = f"""use Coro; {NAP} sub other {{ nap(0.02), cede for 1 .. 10 }}
sub worker {{
    for (1 .. 10) {{
        cede;
        nap(0.002);  # @call
    }}
}}
$_->join for async {{ worker() }}, async {{ other() }};
"""

AWAITS = f"""use Future::AsyncAwait; {NAP} my $pending; sub other {{ nap(0.02) }}
async sub worker {{
    for my $round (1 .. 10) {{
        await($pending = Future->new);
        nap(0.002);  # @call
    }}
}}
my $done = worker();
other(), $pending->done for 1 .. 10;
"""


@pytest.mark.parametrize("program", [CEDES, AWAITS], ids=["Coro", "AsyncAwait"])
def test_a_resume_is_no_call_and_the_next_call_has_its_own_line(perl, way, program):
    run = perl(program, *way)
    assert not counts_calls(way) or run.calls("main::worker") == 1
    assert lines_that_call(run, "nap") == {2, run.line_number("call")}
    assert "pprof" in way or 0 not in lines_that_call(run, "worker")
    if "count" not in way:
        assert time_in(run, "worker") + time_in(run, "other") <= run["total_ns"]


def test_async_subs_that_await_each_other_count_once_each(perl, way):
    run = perl(
        """use Future::AsyncAwait; my @pending;
        async sub inner { push @pending, my $f = Future->new; await $f; die "odd\\n" if $_[0] }
        async sub outer { my $n = shift; await inner(0); eval { await inner(1) }; $n }
        my @all = map { outer($_) } 1 .. 50; (pop @all)->cancel;
        (shift @pending)->done while @pending; print scalar grep { $_->get } @all;""",
        *way,
    )
    assert run.stdout == "49"
    assert not counts_calls(way) or calls(run, "outer", "inner") == [50, 99]
