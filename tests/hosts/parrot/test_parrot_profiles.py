"""What the reports say of Parrot programs: counts, frames, samples, escapes and annotations."""

import pytest

EXACT_MODES = ["count", "timed", "mixed", "calls"]


def own(report, key):
    """A figure for each sub of the program, which leaves out Parrot's front end."""
    figures = {}
    for function in report["functions"]:
        if not function["file"].endswith("prt0.pir"):
            name = function["name"].removeprefix("parrot;")
            figures[name] = figures.get(name, 0) + function[key]
    return figures


def callers(report, name):
    names = [function["name"].removeprefix("parrot;") for function in report["functions"]]
    calls = [call for call in report["calls"] if call["caller"] is not None]
    return {names[call["caller"]] for call in calls if names[call["callee"]] == name}


def count(report, op):
    return sum(each["count"] for each in report["opcodes"] if each["name"] == op)


@pytest.mark.parametrize("mode", EXACT_MODES)
@pytest.mark.parametrize(
    "program, calls",
    [
        ("coroutine", {"main": 1, "other": 1, "counter": 1}),
        ("tailcall", {"main": 1, "first": 1, "second": 1, "count": 4}),
        ("exception", {"main": 1, "outer": 2, "inner": 2}),
        ("exc_nested", {"main": 1, "Bomb;get_string": 1, "after": 1}),
        ("multiloop", {"main": 1, "A;get_string": 2, "B;get_string": 1}),
        ("sleep", {"main": 1, "nap": 1}),
        ("continuation", {"main": 1, "outer": 1, "inner": 1, "leaf": 3}),
        ("resume", {"main": 1, "warn": 1}),
        ("threads", {"main": 1, "work": 3}),
    ],
)
def test_calls_count_starts_and_not_resumes(record, mode, program, calls):
    assert own(record(f"{program}.pir", mode=mode), "calls") == calls


@pytest.mark.parametrize(
    "program, callee, expected",
    [
        ("coroutine", "counter", {"main", "other"}),
        ("exc_nested", "after", {"main"}),
        ("continuation", "leaf", {"inner"}),
        ("continuation", "inner", {"outer"}),
        ("initload", "load_two", {"main"}),
        ("initload", "main", {"__PARROT_ENTRY_MAIN__"}),
        ("tailcall", "count", {"first"}),
        ("alarm", "ring", set()),
    ],
)
def test_a_sub_is_called_from_where_it_will_return(record, program, callee, expected):
    report = record(f"{program}.pir")
    assert own(report, "calls")[callee] > 0
    assert callers(report, callee) == expected


@pytest.mark.parametrize("format", ["totals", "trace", "pprof"])
def test_every_format_has_every_op_of_every_thread(sh, format):
    sh.run("opscope", "run", "-q", "-f", format, "-o", "profile", "threads.pir")
    assert count(sh.report(*sh.folder.glob("profile*")), "inc") == 3000


def test_calls_stay_exact_when_the_collector_reuses_contexts(sh, record):
    report = record(sh.root / "bench/workloads/fib.pir", "24")
    assert own(report, "calls")["fib"] == 150049
    assert callers(report, "fib") == {"main", "fib"}


@pytest.mark.parametrize("mode", EXACT_MODES)
def test_new_code_is_not_taken_for_the_freed_code_whose_place_it_has(record, mode):
    calls = own(record("parrot", "--gc", "ms2", "reload.pir", mode=mode), "calls")
    assert (calls["even"], calls["odd"]) == (100, 100)


def test_bytecode_is_reported_by_its_source_lines(sh, record):
    sh.run("parrot", "-o", "compiled.pbc", "coroutine.pir")
    lines = record("compiled.pbc")["lines"]
    assert {(line["file"], line["line"]): line["hits"] for line in lines}["coroutine.pir", 18] == 3


def test_a_hosted_language_is_reported_by_its_own_lines(sh, record):
    record("annotate.pir")
    lines = sh.report("--high-level", "profile")["lines"]
    assert {(x["file"], x["line"]): x["ops"] for x in lines if x["file"].endswith(".hll")} == {
        ("script.hll", 10): 1,
        ("script.hll", 20): 1,
        ("script.hll", 30): 4,
        ("script.hll", 40): 3,
        ("helper.hll", 100): 1,
        ("helper.hll", 200): 3,
    }


def test_a_program_that_is_linked_with_parrot_is_recorded(sh, record):
    sh.write("fib.nqp", "sub fib($n) { $n < 2 ?? $n !! fib($n - 1) + fib($n - 2) }; fib(10);")
    assert own(record("parrot-nqp", "fib.nqp"), "calls")["fib"] == 177


def test_a_script_in_a_hosted_language_needs_no_interpreter_named(sh, record):
    sh.write("twice.nqp", "sub twice($n) { 2 * $n }; twice(twice(1));")
    assert own(record("twice.nqp"), "calls")["twice"] == 2
    assert own(record("headers.winxed"), "calls")["fast"] == 20


@pytest.mark.parametrize("format", ["totals", "pprof"])
def test_a_hosted_function_begins_at_its_own_first_line(sh, format):
    sh.run("winxed", "-c", "-o", "headers.pir", "headers.winxed")
    env = {"PARROT_PROFILING_ANNOTATIONS": "1"}
    sh.run("opscope", "run", "-q", "-f", format, "-o", "profile", "headers.pir", env=env)
    report = sh.report("--high-level", "profile")
    assert own(report, "line") == {"slow": 2, "fast": 8, "main": 9}
    assert 7 not in [x["line"] for x in report["lines"] if x["file"] == "headers.winxed"]
    sh.run("pprof2cg", "--high-level", "-o", "out", "profile")
    # So short a run may have no sample in `slow`, which the default threshold would then hide.
    annotated = sh.run("callgrind_annotate", "--threshold=100", "out").stdout
    assert "headers.winxed:parrot;slow" in annotated
    (sh.folder / "headers.winxed").unlink()
    assert own(sh.report("--high-level", "profile"), "line") == {"slow": 3, "fast": 8, "main": 10}


def test_names_are_reported_in_utf8_from_totals_and_text(sh, record):
    names = own(record("oddnames.pir"), "calls")
    assert "naïve" in names
    sh.run("opscope", "run", "-q", "-f", "pprof", "-o", "text", "oddnames.pir")
    assert own(sh.report("text"), "calls") == names


@pytest.mark.parametrize("program, escapes", [("multiloop", [(11, "join", 1)]), ("initload", [])])
def test_an_op_that_runs_a_vtable_override_escapes_once(record, program, escapes):
    sites = record(f"{program}.pir")["sites"]
    assert [(x["line"], x["op"], x["escapes"]) for x in sites if x["escapes"]] == escapes


@pytest.mark.parametrize("mode", ["timed", "calls", "sample", "mixed"])
def test_time_in_a_nested_runloop_is_the_inner_subs(sh, record, mode):
    report = record("slow_override.pir", mode=mode)
    self_ns, inclusive_ns = own(report, "self_ns"), own(report, "inclusive_ns")
    assert self_ns["Slow;get_string"] > self_ns["show"]
    assert inclusive_ns["show"] >= inclusive_ns["Slow;get_string"] > 0
    assert callers(report, "Slow;get_string") == {"show"}


def test_a_sample_belongs_to_the_sub_that_ran_its_op(sh, record):
    report = record(sh.root / "bench/workloads/fib.pir", "27", mode="sample")
    names = [function["name"] for function in report["functions"]]
    sampled = {x["line"] for x in report["sites"] if names[x["function"]] == "parrot;fib"}
    assert sampled and sampled <= set(range(14, 25))
    assert "[unknown]" not in [opcode["name"] for opcode in report["opcodes"]]


def test_a_very_deep_stack_is_exact_when_counted_and_cut_visibly_when_sampled(record):
    assert own(record("deep.pir"), "calls") == {"main": 1, "down": 20001, "spin": 1}
    assert "[truncated]" in callers(record("deep.pir", mode="sample"), "down")
