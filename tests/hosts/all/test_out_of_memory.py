"""When memory runs out, recording stops and says so, and the program goes on."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def failing_allocator(tmp_path_factory):
    library = tmp_path_factory.mktemp("allocator") / "fail.so"
    source = Path(__file__).parent / "cases/fail_allocations.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-O2", "-o", library, source], check=True)
    return library


@pytest.mark.parametrize("flags", ["", "-m count", "-m calls", "-m sample", "-f trace", "-f pprof"])
def test_any_allocation_of_ours_may_fail(host, sh, failing_allocator, flags):
    stopped = 0
    for allowed in (int(1.15**power) + power for power in range(100)):
        env = {"LD_PRELOAD": str(failing_allocator), "ALLOWED_ALLOCATIONS": str(allowed)}
        done = host.run(flags + " -q", env=env)
        assert done.stdout == "done\n"
        if "out of memory" not in done.stderr:
            break
        stopped += 1
        if (sh.folder / "out").exists():
            assert not sh.report("out")["complete"]
    report = sh.report("out")
    assert stopped > 0 and report["complete"]
    assert "sample" in flags or host.steps(report) == 600


RECOVERS = """
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20),) * 2)
def report(): print("recovered")
data = []
try:
    while True: data.append(bytearray(2000))
except MemoryError:
    data.clear()
    report()
"""


@pytest.mark.parametrize("flags", ["-m timed", "-m count", "-m calls", "-m sample", "-f pprof"])
def test_a_program_that_recovers_from_a_real_shortage_still_does(sh, flags):
    done = sh.run("opscope", "run", "-o", "out", *flags.split(), sh.write("main.py", RECOVERS))
    assert done.stdout == "recovered\n"
    assert sh.report("out")["complete"] == ("out of memory" not in done.stderr)
