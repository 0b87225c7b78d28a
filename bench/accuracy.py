#!/usr/bin/python3
"""Prints how far each mode, and each language's usual line profiler, is from the truth.

Every program in workloads/shares has two functions, `first` and `second`, and prints the first
one's share of their CPU time. What it prints unprofiled is the truth. An error is a profiler's
share less that, in percentage points.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from hosts import Host, add_host_choice, chosen_hosts
from measure import OPSCOPE, WORKLOADS

SHARES = WORKLOADS / "shares"
PROGRAMS = sorted({path.stem for path in SHARES.glob("*.*")} - {"compare", "Compare"})

# The flags of each way to record. "peer" is another profiler.
WAYS: dict[str, list[str]] = {
    "default": [],
    "sample": ["-m", "sample"],
    "timed": ["-m", "timed"],
    "calls": ["-m", "calls"],
    "hook": ["--method", "hook", "-m", "timed"],
    "attach": [],
    "peer": [],
}
SAMPLED_WAYS = ("default", "sample", "attach")
COMPENSATED_WAYS = ("default", "timed", "hook")

Columns = dict[str, float]


def output(*command: str | Path) -> str:
    search_paths = {"PERL5LIB": str(SHARES), "PYTHONPATH": str(SHARES)}
    search_paths["LUA_PATH"] = f"{SHARES}/?.lua;;"
    env = {**os.environ, **search_paths, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"accuracy.py: `{' '.join(map(str, command))}` failed:\n{done.stderr}")
    return done.stdout


def printed_share(*command: str | Path) -> float:
    return float(output(*command).split()[-1])


def reported_share(*flags: str) -> float:
    functions = json.loads(output(OPSCOPE, "report", "--json", *flags, "profile"))["functions"]
    first, second = (
        sum(f["inclusive_ns"] for f in functions if re.split("::|;", f["name"])[-1] == name)
        for name in ("first", "second")
    )
    return float(100 * first / (first + second))


def shares_by(way: str, host: Host, script: Path, options: argparse.Namespace) -> Columns:
    """One run. Sampling needs a long one, and the other ways are exact in a short one."""
    is_sampled = way in SAMPLED_WAYS
    program = [str(script), str(options.seconds / (1 if is_sampled else 2))]
    if way == "peer":
        printed = [output(*command) for command in host.peer_share(program)]
        return {way: float(printed[-1].split()[-1])} if printed else {}
    if way == "attach":
        output("sh", "-c", '"$@" & "$0" attach -o profile $!', OPSCOPE, host.interpreter, *program)
        return {way: reported_share()}
    flags = [*WAYS[way], *(["--clock", options.clock] if is_sampled else [])]
    output(OPSCOPE, "run", "-q", *flags, "-o", "profile", host.interpreter, *program)
    shares = {way: reported_share()}
    if options.raw and way in COMPENSATED_WAYS:
        shares[f"{way} --raw"] = reported_share("--raw")
    return shares


def measure(host: Host, script: Path, options: argparse.Namespace) -> tuple[list[float], Columns]:
    """The truths, and each column's median error.

    A share moves with the state of a shared machine, so each run is compared with the unprofiled
    runs just before and after it.
    """

    def truth() -> float:
        return printed_share(host.interpreter, script, str(options.seconds / 4))

    truths = [truth()]
    errors: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.repeats):
        for way in options.ways:
            if {"hook": host.has_hook, "attach": host.is_read_from_outside}.get(way, True):
                shares = shares_by(way, host, script, options)
                truths.append(truth())
                for column, share in shares.items():
                    errors[column].append(share - statistics.mean(truths[-2:]))
    return truths, {column: statistics.median(each) for column, each in errors.items()}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_errors(hosts: dict[str, Host], options: argparse.Namespace) -> None:
    columns = []
    for way in options.ways:
        columns += [way, f"{way} --raw"] if options.raw and way in COMPENSATED_WAYS else [way]
    print_row("Host", "Program", "Truth", *columns)
    print("|---|---" + "|--:" * (len(columns) + 1) + "|")
    worst: Columns = {}
    for name, host in hosts.items():
        for program in options.programs:
            script = SHARES / (program + host.extension)
            if not script.exists():
                continue
            truths, errors = measure(host, script, options)
            truth = f"{statistics.median(truths):.1f} ± {statistics.stdev(truths):.1f}"
            cells = [f"{errors[column]:+.1f}" if column in errors else "" for column in columns]
            print_row(name, program, truth, *cells)
            for column, error in errors.items():
                worst[column] = max(worst.get(column, 0), abs(error))
    print_row("Worst", "", "", *(f"{worst[c]:.1f}" if c in worst else "" for c in columns))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="of recording")
    parser.add_argument("--raw", action="store_true", help="also show errors before compensation")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--seconds", type=float, default=1, help="of CPU time in a sampled run")
    parser.add_argument(
        "--clock",
        choices=("wall", "cpu"),
        default="wall",
        help="of the sampled runs: cpu is steadier on a busy machine",
    )
    options = parser.parse_args()
    if options.repeats < 1 or options.seconds <= 0:
        parser.error("--repeats and --seconds must be positive")
    options.hosts = chosen_hosts(parser, options.hosts)
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print_errors(options.hosts, options)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
