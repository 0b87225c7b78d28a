#!/usr/bin/python3
"""Prints how far each mode, and each language's usual line profiler, is from the truth.

Every workload has two functions, cheap and heavy, and prints cheap's share of their CPU time. What
it prints unprofiled is the truth. An error is a profiler's share less that, in percentage points.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hosts import built_hosts
from measure import OPSCOPE, ROOT, WORKLOADS

PEERS = ROOT / "bench/peers"
SHAPES = ("shares", "shares_calls", "shares_apps")
COLUMNS = ("sample", "mixed", "timed", "timed --raw", "calls", "peer")
# A round takes about 20 ms. Sampling needs many, and the slow methods are exact with few.
ROUNDS = {"truth": 50, "sample": 100, "mixed": 100, "timed": 20, "calls": 20, "peer": 2}


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"accuracy.py: `{' '.join(map(str, command))}` failed:\n{done.stderr}")
    return done.stdout


def printed_share(*command: str | Path) -> float:
    return float(output(*command).split()[-1])


def nytprof(interpreter: str, *program: str | Path) -> float:
    output(interpreter, "-d:NYTProf", *program)
    return printed_share(interpreter, PEERS / "nytprof_share.pl")


def under(driver: str, interpreter: str, *program: str | Path) -> float:
    return printed_share(interpreter, PEERS / driver, *program)


@dataclass(frozen=True)
class Host:
    interpreter: str
    extension: str
    peer: Callable[..., float] | None
    mixes_in_one_run: bool = False  # Otherwise the times of `mixed` are those of a `sample` run.


HOSTS = {
    "perl": Host("perl", ".pl", nytprof, mixes_in_one_run=True),
    "lua": Host("lua5.4", ".lua", partial(under, "line_hook_share.lua")),
    "python": Host("/usr/bin/python3", ".py", partial(under, "line_profiler_share.py")),
    "parrot": Host("parrot", ".pir", None, mixes_in_one_run=True),
}


def reported_share(*flags: str) -> float:
    functions = json.loads(output(OPSCOPE, "report", "--json", *flags, "profile"))["functions"]
    cheap, heavy = (
        sum(f["inclusive_ns"] for f in functions if re.split("::|;", f["name"])[-1] == name)
        for name in ("cheap", "heavy")
    )
    return float(100 * cheap / (cheap + heavy))


def measure(host: Host, script: Path, options: argparse.Namespace) -> dict[str, float]:
    """Cheap's share by each method that was asked for, from one run of each."""

    def program(method: str) -> list[str | Path]:
        return [host.interpreter, script, str(max(1, round(ROUNDS[method] * options.scale)))]

    shares = {"truth": printed_share(*program("truth"))}
    for method in options.methods:
        if method == "mixed" and not host.mixes_in_one_run:
            continue
        if method == "peer":
            if host.peer:
                shares[method] = host.peer(*program(method))
            continue
        output(OPSCOPE, "run", "-q", "-m", method, "-o", "profile", *program(method))
        shares[method] = reported_share()
        if method == "timed":
            shares["timed --raw"] = reported_share("--raw")
    return shares


def row(name: str, shape: str, options: argparse.Namespace) -> list[str]:
    host = HOSTS[name]
    script = WORKLOADS / (shape + host.extension)
    runs = [measure(host, script, options) for _ in range(options.repeats)]
    shares = {method: statistics.median(run[method] for run in runs) for method in runs[0]}
    errors = [f"{shares[c] - shares['truth']:+.1f}" if c in shares else "" for c in COLUMNS]
    return [f"`{script.name}`", f"{shares['truth']:.1f}", *errors]


def parse_options() -> argparse.Namespace:
    methods = [method for method in ROUNDS if method != "truth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=list(built_hosts()))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the length of each run")
    options = parser.parse_args()
    if not Path(OPSCOPE).is_file():
        parser.error(f"there is no {OPSCOPE}: build it, or set OPSCOPE_BUILD")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    print("| Program | Truth |", " | ".join(COLUMNS), "|")
    print("|---" + "|--:" * (len(COLUMNS) + 1) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.hosts:
            for shape in options.shapes:
                if (WORKLOADS / (shape + HOSTS[name].extension)).exists():
                    print("|", " | ".join(row(name, shape, options)), "|", flush=True)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
