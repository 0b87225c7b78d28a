"""Prints what each host and mode costs, beside the unprofiled program, the floor and the peers."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from hosts import Host, built_hosts
from measure import BUILD, OPSCOPE, WORKLOADS, Contender, megabytes, print_table, race

FLOORS: dict[str, dict[str, str]] = {
    "floor: ops": {},
    "floor: ops + clock": {"FLOOR_CLOCK": "1"},
    "floor: calls + clock": {"FLOOR_CLOCK": "1", "FLOOR_CALLS": "1"},
}

# Each way to record, with its flags and its floor.
WAYS = {
    "stopped": (["--paused"], "unprofiled"),
    "sample": (["-m", "sample"], "unprofiled"),
    "calls": (["-m", "calls"], "floor: calls + clock"),
    "count": (["-m", "count"], "floor: ops"),
    "mixed": (["-m", "mixed"], "floor: ops"),
    "timed": (["-m", "timed"], "floor: ops + clock"),
    "none": (["-f", "none"], "floor: ops + clock"),
    "trace": (["-f", "trace"], "floor: ops + clock"),
    "pprof": (["-f", "pprof"], "floor: ops + clock"),
    "pprof, discarded": (["-f", "pprof", "-o", "/dev/null"], "floor: ops + clock"),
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
        # On a hook host, mixed is count and then sample.
        if name in ways and not (name == "mixed" and host.is_hooked)
    ]


def race_start_up(name: str, host: Host, options: argparse.Namespace) -> dict[str, float]:
    """Returns the seconds that each way of recording adds to an empty program."""
    command = [host.interpreter, *host.empty_program]
    base, others = Contender("unprofiled", command), recorders(host, command, options.ways)
    contenders = [base, *others]
    race(contenders, 4 * options.rounds)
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
    contenders = [Contender("unprofiled", command)]
    if host.floor:
        hooked = [host.interpreter, *host.floor, *program]
        wanted = {WAYS[way][1] for way in options.ways}
        contenders += [Contender(name, hooked, FLOORS[name]) for name in FLOORS if name in wanted]
    contenders += recorders(host, command, options.ways)
    contenders += [] if options.no_peers else host.peers(program)
    race(contenders, options.rounds)

    ops = count_ops(command)
    records = count_records(command) if any("pprof" in way for way in options.ways) else 0
    base = contenders[0].seconds
    slowdowns = {each.name: each.slowdown for each in contenders}
    rows = [["", "slowdown", "less start-up", "over floor", "added", "peak memory", "file"]]
    for each in contenders:
        floor = slowdowns.get(WAYS[each.name][1]) if each.name in WAYS else None
        unit, units = ("record", records) if each.name.startswith("pprof") else ("op", ops)
        rows.append(
            [
                each.name,
                f"{each.slowdown:.2f}x",
                f"{each.slowdown - start_up[each.name] / base:.2f}x" if each.name in WAYS else "",
                f"{each.slowdown / floor:.2f}x" if floor else "",
                f"{(each.slowdown - 1) * base * 1e9 / units:.1f} ns/{unit}",
                megabytes(each.peak_bytes),
                megabytes(each.file_bytes),
            ]
        )
    print_table(f"{title}: {ops:,} ops in {base * 1e3:.0f} ms", rows)


def race_converters(rounds: int, parrots_script: str | None) -> None:
    for depth in (1, 900):
        with tempfile.TemporaryDirectory() as folder:
            stream = Path(folder) / "stream"
            program = [str(WORKLOADS / "at_depth.pl"), str(depth)]
            subprocess.run(
                [OPSCOPE, "run", "-q", "-f", "pprof", "-o", stream, *program], check=True
            )
            converters = [
                Contender("pprof2cg", [str(BUILD / "cli/pprof2cg"), "-o", "out", str(stream)]),
                Contender("mawk, splitting", ["mawk", "-F}x}", "{ n += NF }", str(stream)]),
            ]
            race(converters, rounds)
            size = stream.stat().st_size
            sizes = [size, size]
            if parrots_script:  # It would take hours over the whole stream.
                head = Path(folder) / "head"
                with stream.open("rb") as whole:
                    sizes.append(head.write_bytes(b"".join(whole.readlines(1_000_000))))
                converters.append(Contender("pprof2cg.pl", ["perl", parrots_script, str(head)]))
                converters[-1].run()
        rows = [
            [each.name, f"{read / 1e6 / each.seconds:.1f} MB/s", megabytes(each.peak_bytes)]
            for each, read in zip(converters, sizes)
        ]
        print_table(f"converting {megabytes(size)} of pprof text at call depth {depth}", rows)


def main() -> None:
    hosts = built_hosts()
    parts = [*hosts, "pprof2cg"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=11, help="to take the median of")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="of recording")
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    parser.add_argument("--pprof2cg-pl", metavar="PATH", help="Parrot's converter, as a peer")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"{', '.join(sorted(unknown))} is not one of {', '.join(parts)}")

    for name in options.parts or parts:
        if name == "pprof2cg":
            race_converters(options.rounds, options.pprof2cg_pl)
            continue
        start_up = race_start_up(name, hosts[name], options)
        for title, program in hosts[name].programs.items():
            race_program(f"{name}, {title}", hosts[name], program, start_up, options)


if __name__ == "__main__":
    main()
