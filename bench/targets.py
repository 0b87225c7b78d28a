"""Prints the slowdowns that the project holds itself to, each beside its target."""

import argparse

from hosts import add_host_choice, chosen_hosts
from measure import Contender, add_race_options, race
from speed import recorders

# For each host and program, the greatest slowdown that each way of recording should have.
SAMPLED = {"long": {"sample": 1.05}}
TABLE_WRAPPER = {"real": {"default": 1.25, "timed": 2.3}, "fib": {"default": 1.7}, **SAMPLED}
TARGETS = {
    "perl": {"real": {"default": 1.25}, "fib": {"default": 1.5}, **SAMPLED},
    "lua": TABLE_WRAPPER,
    "python": TABLE_WRAPPER,
    "parrot": SAMPLED,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    add_race_options(parser)
    parser.add_argument("--programs", nargs="+", choices=TABLE_WRAPPER, default=list(TABLE_WRAPPER))
    options = parser.parse_args()
    hosts = chosen_hosts(parser, options.hosts)

    print("| Host | Program | Unprofiled | Way | Slowdown | Least to most | Target |")
    print("|---|---|--:|---|--:|--:|--:|")
    for name, host in hosts.items():
        for title, targets in TARGETS[name.rstrip(".0123456789")].items():
            if title not in options.programs:
                continue
            command = [host.interpreter, *host.programs[title]]
            base, others = Contender("unprofiled", command), recorders(host, command, list(targets))
            race([base, *others], options.rounds, options.clock)
            for each in others:
                print(
                    f"| {name} | {title} | {base.seconds * 1e3:,.0f} ms | {each.name} "
                    f"| {each.slowdown:.2f} | {min(each.ratios):.2f} to {max(each.ratios):.2f} "
                    f"| {targets[each.name]} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
