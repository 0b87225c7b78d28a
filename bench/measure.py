"""Times commands against one another, so that noise falls on all alike."""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSCOPE_BUILD", ROOT / "build")).resolve()
WORKLOADS = ROOT / "bench/workloads"
OPSCOPE = str(BUILD / "cli/opscope")

# A contender that takes this long is measured well enough by one round.
SLOW_SECONDS = 3.0

CLOCKS: dict[str, Callable[[], float]] = {
    "wall": time.perf_counter,
    # User and system time, of all threads of all processes that have ended.
    "cpu": lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
}


@dataclass
class Contender:
    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    attempts: int = 1  # For a command that fails now and then.
    times: list[float] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    file_bytes: int = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def slowdown(self) -> float:
        """Its time over that of the first in its race."""
        return statistics.median(self.ratios or [1.0])

    def run(self, clock: str = "wall") -> float:
        for _ in range(self.attempts):
            if (error := self.attempt(clock)) is None:
                return self.times[-1]
        raise SystemExit(f"{' '.join(self.command)} failed:\n{error}")

    def attempt(self, clock: str) -> str | None:
        """Runs it in an empty folder, whose size is then the file size. Returns any error."""
        folder = Path(tempfile.mkdtemp(prefix="opscope-bench-"))
        env = {**os.environ, "PERL_HASH_SEED": "1", "PYTHONHASHSEED": "1", **self.env}
        try:
            started = CLOCKS[clock]()
            done = subprocess.run(
                ["/usr/bin/time", "-f", "\n%M", *self.command],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            if done.returncode != 0:
                return done.stderr
            self.times.append(CLOCKS[clock]() - started)
            self.peak_bytes = int(done.stderr.split()[-1]) * 1024
            self.file_bytes = sum(path.stat().st_size for path in folder.iterdir())
        finally:
            shutil.rmtree(folder)
        return None


def add_race_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=11, help="to take the median of")
    parser.add_argument(
        "--clock",
        choices=CLOCKS,
        default="wall",
        help="cpu is steadier on a busy machine, but counts the sampler's thread in full",
    )


def race(contenders: list[Contender], rounds: int, clock: str = "wall") -> None:
    """Compares each run with the first contender's runs just before and after it.

    A shared machine changes speed from second to second, so best times, taken at different
    moments, do not compare.
    """
    base, *others = contenders
    before = base.run(clock)
    for _ in range(rounds):
        for contender in others:
            if not contender.times or contender.seconds < SLOW_SECONDS:
                seconds = contender.run(clock)
                after = base.run(clock)
                contender.ratios.append(2 * seconds / (before + after))
                before = after


def megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size else ""


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    print(f"\n{title}")
    for name, *figures in rows:
        cells = [cell.rjust(width) for cell, width in zip(figures, widths[1:])]
        print("  " + "  ".join([name.ljust(widths[0]), *cells]).rstrip(), flush=True)
