"""The readers of another process's memory survive whatever they find there."""

import pytest

ROUNDS = 800


@pytest.mark.parametrize(
    "host, program, readers",
    [
        ("perl", "busy", "perl"),
        ("python", "busy", "python"),
        ("newest python", "busy", "python"),
        ("newest python", "deadlock", "python"),
        ("lua5.4", "server", "lua"),
        ("lua5.5", "server", "lua"),
        ("lua5.1", "server", "lua"),
        ("perl", "busy", "none: the recorder's own stack"),
    ],
)
def test_damaged_memory_is_read_or_refused(live, host, program, readers):
    if not (live.sh.build / "tests").is_dir():
        pytest.skip("the build has no test programs")
    process = live.program(host, program, under="")
    pid = live.stack(process).split()[1].rstrip(":")
    modules = sorted((live.sh.build / "hosts" / readers).glob("opscope-reader.*so"))
    fuzz = live.sh.build / "tests/fuzz/fuzz_memory"
    read, refused = map(int, live.sh.run(fuzz, pid, ROUNDS, *modules, timeout=None).stdout.split())
    assert read > 0 and refused > 0
