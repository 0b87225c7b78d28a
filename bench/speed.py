"""Prints what each host and mode costs, beside the unprofiled program, the floor and the peers."""

import argparse
import json
import subprocess
import tempfile

from hosts import STUBS_FLOOR, Host, add_host_choice, chosen_hosts
from measure import OPSCOPE, Contender, add_race_options, megabytes, print_table, race

# What each floor reads from its environment.
FLOORS: dict[str, dict[str, str]] = {
    "ops": {},
    "ops + clock": {"FLOOR_CLOCK": "1"},
    "calls + clock": {"FLOOR_CLOCK": "1", "FLOOR_CALLS": "1"},
}

# Each way to record, with its flags and its floor.
WAYS: dict[str, tuple[list[str], str]] = {
    "stopped": (["--paused"], "unprofiled"),
    "sample": (["-m", "sample"], "unprofiled"),
    "calls": (["-m", "calls"], "calls + clock"),
    "count": (["-m", "count"], "ops"),
    "default": ([], "ops"),
    "timed": (["-m", "timed"], "ops + clock"),
    "hook-count": (["--method", "hook", "-m", "count"], "ops"),
    "hook": (["--method", "hook", "-m", "timed"], "ops + clock"),
    "none": (["-f", "none"], "ops + clock"),
    "trace": (["-f", "trace"], "ops + clock"),
    "pprof": (["-f", "pprof"], "ops + clock"),
    "pprof-discarded": (["-f", "pprof", "-o", "/dev/null"], "ops + clock"),
}


def count_ops(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        record = [OPSCOPE, "run", "-q", "-m", "count", "-o", "p", *command]
        subprocess.run(record, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        report = subprocess.check_output([OPSCOPE, "report", "--json", "p"], cwd=folder)
    return int(json.loads(report)["ops"])


def count_records(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        record = [OPSCOPE, "run", "-q", "-f", "pprof", "-o", "p", *command]
        subprocess.run(record, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return int(subprocess.check_output(["wc", "-l", "p"], cwd=folder).split()[0])


def recorders(host: Host, command: list[str], ways: list[str]) -> list[Contender]:
    return [
        Contender(name, [OPSCOPE, "run", "-q", *flags, *command])
        for name, (flags, _) in WAYS.items()
        if name in ways and (host.has_hook or "hook" not in flags)
    ]


def floor_of(way: str, host: Host, program: list[str]) -> Contender | None:
    """The least that this way of recording could cost, if the benchmark has a program for that."""
    flags, work = WAYS[way]
    env = FLOORS.get(work)
    if env is None:
        return Contender("unprofiled", [host.interpreter, *program])
    if host.has_hook and "hook" not in flags:
        if "FLOOR_CALLS" in env or not STUBS_FLOOR.exists():
            return None
        env = {**env, "LD_PRELOAD": str(STUBS_FLOOR)}
        return Contender(f"floor of stubs: {work}", [host.interpreter, *program], env)
    command = [host.interpreter, *host.floor, *program]
    return Contender(f"floor: {work}", command, env) if host.floor else None


def race_start_up(name: str, host: Host, options: argparse.Namespace) -> dict[str, float]:
    """Returns the seconds that each way of recording adds to an empty program."""
    command = [host.interpreter, *host.empty_program]
    base, others = Contender("unprofiled", command), recorders(host, command, options.ways)
    contenders = [base, *others]
    race(contenders, 4 * options.rounds, options.clock)
    rows = [[each.name, f"{each.slowdown * base.seconds * 1e3:.1f} ms"] for each in contenders]
    print_table(f"{name}, start-up: an empty program", rows)
    return {each.name: (each.slowdown - 1) * base.seconds for each in others}


def race_program(
    title: str,
    host: Host,
    program: list[str],
    start_up: dict[str, float],
    options: argparse.Namespace,
) -> None:
    command = [host.interpreter, *program]
    floors = {way: floor for way in options.ways if (floor := floor_of(way, host, program))}
    baselines = [Contender("unprofiled", command), *floors.values()]
    contenders = list({each.name: each for each in baselines}.values())
    contenders += recorders(host, command, options.ways)
    contenders += [] if options.no_peers else host.peers(program)
    race(contenders, options.rounds, options.clock)

    ops = count_ops(command)
    records = count_records(command) if any("pprof" in way for way in options.ways) else 0
    base = contenders[0].seconds
    slowdowns = {each.name: each.slowdown for each in contenders}
    rows = [["", "slowdown", "less start-up", "over floor", "added", "peak memory", "file"]]
    for each in contenders:
        least = slowdowns[floors[each.name].name] if each.name in floors else None
        unit, units = ("record", records) if each.name.startswith("pprof") else ("op", ops)
        rows.append(
            [
                each.name,
                f"{each.slowdown:.2f}x",
                f"{each.slowdown - start_up[each.name] / base:.2f}x" if each.name in WAYS else "",
                f"{each.slowdown / least:.2f}x" if least else "",
                f"{(each.slowdown - 1) * base * 1e9 / units:.1f} ns/{unit}",
                megabytes(each.peak_bytes),
                megabytes(each.file_bytes),
            ]
        )
    print_table(f"{title}: {ops:,} ops in {base * 1e3:.0f} ms", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    add_race_options(parser)
    parser.add_argument("--programs", nargs="+", help="such as real, fib or long; all but long")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="of recording")
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    options = parser.parse_args()
    hosts = chosen_hosts(parser, options.hosts)
    known = {title for host in hosts.values() for title in host.programs}
    if unknown := set(options.programs or []) - known:
        parser.error(f"{', '.join(sorted(unknown))} is not one of {', '.join(sorted(known))}")

    for name, host in hosts.items():
        start_up = race_start_up(name, host, options)
        for title, program in host.programs.items():
            if title in (options.programs or known - {"long"}):
                race_program(f"{name}, {title}", host, program, start_up, options)


if __name__ == "__main__":
    main()
