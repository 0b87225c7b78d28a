"""Prints what it costs a process to be sampled from outside or to run paused, and how long `stack` takes."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field

from hosts import Command, Host, add_host_choice, chosen_hosts
from measure import OPSCOPE, Contender, race


@dataclass
class Watched(Contender):
    """Times the program alone, while `watcher` is given its pid."""

    watcher: Command = field(default_factory=list)

    def attempt(self, clock: str) -> str | None:
        started = time.perf_counter()
        program = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        watcher = subprocess.Popen(
            [*self.watcher, str(program.pid)] if self.watcher else ["true"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        status = program.wait()
        seconds = time.perf_counter() - started
        said = watcher.communicate()[1]
        if status != 0 or watcher.returncode != 0:
            return said
        self.times.append(seconds)
        return None


def watchers(name: str, host: Host) -> dict[str, Command]:
    found = {"attach": [OPSCOPE, "attach", "-o", "/dev/null"]} if host.is_read_from_outside else {}
    for rate in ("100", "1000") if name.startswith("python") and shutil.which("py-spy") else ():
        record = ["py-spy", "record", "-f", "raw", "-o", "/dev/null", "-r", rate]
        found[f"py-spy, {rate} Hz"] = [*record, "--pid"]
    return found


def seconds_for_stack(command: Command, rounds: int) -> float:
    def once() -> float:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as program:
            time.sleep(0.3)
            started = time.perf_counter()
            subprocess.run([OPSCOPE, "stack", str(program.pid)], capture_output=True, check=True)
            seconds = time.perf_counter() - started
            program.terminate()
        return seconds

    return statistics.median(once() for _ in range(rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    parser.add_argument("--rounds", type=int, default=11, help="to take the median of")
    options = parser.parse_args()

    print("| Host | Way | Slowdown | Least to most |\n|---|---|--:|--:|")
    for name, host in chosen_hosts(parser, options.hosts).items():
        command = [host.interpreter, *host.programs["long"]]
        with tempfile.TemporaryDirectory() as folder:
            paused = [OPSCOPE, "run", "-q", "--paused", "-o", f"{folder}/profile", *command]
            others = [Watched("paused", paused)]
            others += [
                Watched(way, command, attempts=10, watcher=each)
                for way, each in watchers(name, host).items()
            ]
            race([Watched("unprofiled", command), *others], options.rounds)
            stack = seconds_for_stack(
                command if host.is_read_from_outside else paused, options.rounds
            )
        for each in others:
            spread = f"{min(each.ratios):.2f} to {max(each.ratios):.2f}"
            print(f"| {name} | {each.name} | {each.slowdown:.3f} | {spread} |")
        print(f"| {name} | stack | {stack * 1e3:.0f} ms | |", flush=True)


if __name__ == "__main__":
    main()
