"""Times commands against one another, so that noise falls on all alike."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSCOPE_BUILD", ROOT / "build")).resolve()
WORKLOADS = ROOT / "bench/workloads"
OPSCOPE = str(BUILD / "cli/opscope")

# A contender that takes this long is measured well enough by one round.
SLOW_SECONDS = 3.0


@dataclass
class Contender:
    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    seconds: float = float("inf")
    peak_bytes: int = 0
    file_bytes: int = 0

    def run(self) -> None:
        """Runs it in an empty folder. The file size is that of all that it leaves there."""
        folder = Path(tempfile.mkdtemp(prefix="opscope-bench-"))
        env = {**os.environ, "PERL_HASH_SEED": "1", "PYTHONHASHSEED": "1", **self.env}
        try:
            started = time.perf_counter()
            done = subprocess.run(
                ["/usr/bin/time", "-f", "\n%M", *self.command],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            self.seconds = min(self.seconds, time.perf_counter() - started)
            if done.returncode != 0:
                raise SystemExit(f"{' '.join(self.command)} failed:\n{done.stderr}")
            self.peak_bytes = int(done.stderr.split()[-1]) * 1024
            self.file_bytes = sum(path.stat().st_size for path in folder.iterdir())
        finally:
            shutil.rmtree(folder)


def race(contenders: list[Contender], rounds: int) -> None:
    """Runs them in turn, round after round, and keeps the best time of each."""
    for round_number in range(rounds):
        for contender in contenders:
            if round_number == 0 or contender.seconds < SLOW_SECONDS:
                contender.run()


def megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size else ""


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    print(f"\n{title}")
    for name, *figures in rows:
        cells = [cell.rjust(width) for cell, width in zip(figures, widths[1:])]
        print("  " + "  ".join([name.ljust(widths[0]), *cells]).rstrip(), flush=True)
