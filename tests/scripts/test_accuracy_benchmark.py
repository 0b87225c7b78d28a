"""The accuracy benchmark still runs. How good its figures are is not for a test to say."""

import pytest

pytestmark = pytest.mark.unsanitized


def table(sh, script, options):
    if not (sh.build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")
    command = ["/usr/bin/python3", sh.root / "bench" / script, *options.split()]
    done = sh.run(*command, env={"OPSCOPE_BUILD": str(sh.build)})
    header, _, *rows = (
        [cell.strip() for cell in line.split("|")]
        for line in done.stdout.splitlines()
        if line.startswith("|")
    )
    return [{name: cell for name, cell in zip(header, row) if cell} for row in rows]


def test_accuracy_prints_an_error_for_each_way_asked_for_and_the_worst(sh):
    options = "--hosts perl --programs ops calls --ways timed --raw --repeats 1 --seconds 0.01"
    *rows, worst = table(sh, "accuracy.py", options)
    assert [row["Program"] for row in rows] == ["ops", "calls"]
    assert set(rows[0]) == {"Host", "Program", "Truth", "timed", "timed --raw"}
    assert rows[0]["timed"] != rows[0]["timed --raw"]
    assert float(worst["timed"]) == max(abs(float(row["timed"])) for row in rows)


def test_every_program_of_the_accuracy_benchmark_runs_and_has_both_functions(sh):
    *rows, _ = table(sh, "accuracy.py", "--ways calls --repeats 1 --seconds 0.001")
    assert len(rows) >= 3
    assert all(0 < float(row["Truth"].split()[0]) < 100 and "calls" in row for row in rows)
