"""Whatever happens to the file that a program is recorded into, the program runs on."""

import shutil
import signal
import subprocess

import pytest

MAPPED = ["-m count", "-m timed", "-m calls", "-m sample", "-f trace"]


@pytest.mark.parametrize("flags", MAPPED)
def test_a_program_survives_the_truncation_of_its_profile(host, flags):
    done = host.run(flags, ": > out")
    assert done.stdout == "done\n"
    assert "truncated while the program ran" in done.stderr
    assert "nothing was recorded" not in done.stderr


def test_a_profile_that_was_cut_in_half_is_not_called_whole(host, sh):
    done = host.run("-m count", "truncate -s 4096 out")
    assert done.stdout == "done\n"
    assert "truncated while the program ran" in done.stderr
    assert not sh.report("out")["complete"]


TRUNCATES = "import os; os.truncate('out', 0); print('done')"


def test_a_program_with_a_crash_reporter_survives_too(sh):
    done = sh.run("opscope", "run", "-o", "out", "python3", "-Xfaulthandler", "-c", TRUNCATES)
    assert done.stdout == "done\n"


def test_a_program_that_takes_over_sigbus_is_told_why_it_died(sh):
    program = "import signal; signal.signal(signal.SIGBUS, signal.SIG_DFL); " + TRUNCATES
    done = sh.run("opscope", "run", "-o", "out", "python3", "-c", program, status=-signal.SIGBUS)
    assert "the profile was truncated, which raises SIGBUS" in done.stderr


@pytest.mark.parametrize(
    "program",
    [
        "import os, signal; os.kill(os.getpid(), signal.SIGBUS)",
        "import signal; signal.raise_signal(signal.SIGBUS)",
        "import mmap; f = open('own', 'wb+'); f.truncate(9); m = mmap.mmap(f.fileno(), 9)\n"
        "f.truncate(0); m[0] = 1",
    ],
)
def test_the_programs_own_sigbus_still_ends_it(sh, program):
    done = sh.run("opscope", "run", "-o", "out", "python3", "-c", program, status=-signal.SIGBUS)
    assert "truncated" not in done.stderr


@pytest.fixture
def btrfs(sh):
    """A small file system that copies on write."""
    folder = sh.folder / "disk"
    folder.mkdir()
    script = "truncate -s 16M image && mkfs.btrfs -q --mixed image && mount -o loop image disk"
    if not shutil.which("mkfs.btrfs") or subprocess.call(script, shell=True, cwd=sh.folder) != 0:
        pytest.skip("needs btrfs-progs, and the right to mount")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("flags", ["-m count", "-m timed", "-f trace"])
def test_a_program_survives_a_full_disk_that_copies_on_write(host, sh, btrfs, flags):
    fill = "sync -f disk; for i in 1 2 3; do head -c 20M /dev/zero > disk/$i; sync -f disk; done"
    done = host.run(flags, fill, output="disk/out")
    assert done.stdout == "done\n"
    assert "its disk is full" in done.stderr
    report = sh.report("disk/out")
    assert (host.steps(report), report["complete"]) == (300, False)
