"""Prints how well the prices in lineinfo/languages.hpp fit the loops that they were fitted to.

Each loop in workloads/prices runs in turn with recording off and on, in one process. A figure is
the time that the profile gives to a loop, over its time with recording off: 1 is right.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile

from hosts import Host, add_host_choice, chosen_hosts
from measure import OPSCOPE, WORKLOADS, print_table


def reported_seconds(*flags: str) -> dict[str, float]:
    report = json.loads(subprocess.check_output([OPSCOPE, "report", "--json", *flags, "profile"]))
    return {re.split("::|;", f["name"])[-1]: f["inclusive_ns"] / 1e9 for f in report["functions"]}


def check(name: str, host: Host, options: argparse.Namespace) -> None:
    script = WORKLOADS / "prices" / f"loops{host.extension}"
    if not script.exists():
        return
    record = [OPSCOPE, "run", "-q", "--paused", "-o", "profile", "-m", options.mode]
    program = [host.interpreter, str(script), str(options.seconds)]
    printed = subprocess.check_output([*record, "--clock", options.clock, *program], text=True)
    columns = reported_seconds("--raw"), reported_seconds()
    rows = [["", "raw", "compensated"]]
    for loop, truth in sorted(map(str.split, printed.splitlines())):
        rows.append([loop, *(f"{column[loop] / float(truth):.2f}" for column in columns)])
    print_table(f"{name}, mode {options.mode}", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    parser.add_argument("--mode", choices=("mixed", "timed"), default="mixed")
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time for each host")
    options = parser.parse_args()
    hosts = chosen_hosts(parser, options.hosts)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, host in hosts.items():
            check(name, host, options)


if __name__ == "__main__":
    main()
