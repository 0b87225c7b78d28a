"""The accuracy benchmark still runs. How small its errors are is not for a test to say."""

import pytest


@pytest.mark.unsanitized
def test_the_benchmark_prints_an_error_for_each_method_asked_for(sh):
    if not (sh.build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")
    options = "--hosts perl --shapes shares --methods timed --repeats 1 --scale 0.05".split()
    done = sh.run(sh.root / "bench/accuracy.py", *options, env={"OPSCOPE_BUILD": str(sh.build)})
    header, _, row = (
        [cell.strip() for cell in line.split("|")] for line in done.stdout.splitlines()[:3]
    )
    cells = {name: cell for name, cell in zip(header, row) if cell}
    assert cells.pop("Program") == "`shares.pl`"
    assert 0 < float(cells.pop("Truth")) < 100
    assert set(cells) == {"timed", "timed --raw"}
    assert float(cells["timed"]) != float(cells["timed --raw"])
