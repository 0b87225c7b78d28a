"""Prints the cost of being sampled from outside or of running paused, and the time of `stack`.

These costs are far below the noise of a shared machine. So two copies of a program take turns on
one core, 20 ms at a time, and only one of them is profiled.
"""

import argparse
import os
import select
import shutil
import signal
import statistics
import subprocess
import tempfile
import time

from hosts import Command, Host, add_host_choice, chosen_hosts
from measure import OPSCOPE

TURN_SECONDS = 0.02


class Copy:
    """A program, with any `watcher` that is given its pid. It runs only during `take_turn`."""

    def __init__(self, command: Command, watcher: Command) -> None:
        pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command]
        self.program = subprocess.Popen(
            ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *pinned],
            stdout=subprocess.DEVNULL,
            process_group=0,
        )
        os.waitpid(self.program.pid, os.WUNTRACED)
        self.ended = os.pidfd_open(self.program.pid)
        self.watcher_command = watcher
        self.watcher: subprocess.Popen[bytes] | None = None
        self.seconds = 0.0

    def take_turn(self) -> bool:
        """Returns whether it has more to do."""
        started = time.perf_counter()
        os.killpg(self.program.pid, signal.SIGCONT)
        has_ended = bool(select.select([self.ended], [], [], TURN_SECONDS)[0])
        if not has_ended:
            os.killpg(self.program.pid, signal.SIGSTOP)
        self.seconds += time.perf_counter() - started
        if self.watcher_command and not self.watcher:
            self.watcher = subprocess.Popen(
                [*self.watcher_command, str(self.program.pid)],
                stderr=subprocess.DEVNULL,
                process_group=self.program.pid,
            )
        return not has_ended

    def finish(self) -> None:
        os.close(self.ended)
        if self.program.wait() != 0 or (self.watcher and self.watcher.wait() != 0):
            raise SystemExit(f"{self.program.args!r} or its watcher failed")


def in_turns(plain: Command, profiled: Command, watcher: Command) -> tuple[float, float]:
    """The seconds that each took."""
    copies = running = [Copy(plain, []), Copy(profiled, watcher)]
    while running:
        running = [copy for copy in running if copy.take_turn()]
    for copy in copies:
        copy.finish()
    return copies[0].seconds, copies[1].seconds


def seconds_under_py_spy(command: Command, rate: int) -> float:
    """py-spy stops its target itself, so that cannot take turns. A rate of 0 is for none."""
    started = time.perf_counter()
    program = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    time.sleep(TURN_SECONDS)
    record = [
        "py-spy",
        "record",
        "-f",
        "raw",
        "-o",
        "/dev/null",
        "-r",
        str(rate),
        "-p",
        str(program.pid),
    ]
    with subprocess.Popen(record if rate else ["true"], stdout=subprocess.DEVNULL):
        program.wait()
        return time.perf_counter() - started


def seconds_for_stack(command: Command) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as program:
        time.sleep(0.3)
        started = time.perf_counter()
        subprocess.run([OPSCOPE, "stack", str(program.pid)], capture_output=True, check=True)
        seconds = time.perf_counter() - started
        program.terminate()
    return seconds


def print_row(name: str, way: str, figures: list[float]) -> None:
    spread = f"{min(figures):.3f} to {max(figures):.3f}"
    print(f"| {name} | {way} | {statistics.median(figures):.3f} | {spread} |", flush=True)


def measure(name: str, host: Host, folder: str, rounds: range) -> None:
    command = [host.interpreter, *host.programs["long"]]
    run_paused = [OPSCOPE, "run", "-q", "--paused", "-o", f"{folder}/profile"]
    paused, empty = [*run_paused, *command], [host.interpreter, *host.empty_program]
    starts = [in_turns(empty, [*run_paused, *empty], []) for _ in range(15)]
    start_up = statistics.median(profiled - plain for plain, profiled in starts)
    times = [in_turns(command, paused, []) for _ in rounds]
    print_row(name, "paused", [profiled / plain for plain, profiled in times])
    print_row(
        name, "paused, less start-up", [(profiled - start_up) / plain for plain, profiled in times]
    )
    if host.is_read_from_outside:
        attach = [OPSCOPE, "attach", "-o", f"{folder}/window"]
        times = [in_turns(command, command, attach) for _ in rounds]
        print_row(name, "attach", [profiled / plain for plain, profiled in times])
    for rate in (100, 1000) if name.startswith("python") and shutil.which("py-spy") else ():
        times = [
            (seconds_under_py_spy(command, rate), seconds_under_py_spy(command, 0))
            for _ in (rounds if rate == 100 else rounds[:1])
        ]
        print_row(name, f"py-spy, {rate} Hz", [spied / plain for spied, plain in times])
    target = command if host.is_read_from_outside else paused
    print_row(name, "stack, in seconds", [seconds_for_stack(target) for _ in rounds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_host_choice(parser)
    parser.add_argument("--rounds", type=int, default=5, help="to take the median of")
    options = parser.parse_args()
    print("| Host | Way | Median | Least to most |\n|---|---|--:|--:|")
    for name, host in chosen_hosts(parser, options.hosts).items():
        with tempfile.TemporaryDirectory() as folder:
            measure(name, host, folder, range(options.rounds))


if __name__ == "__main__":
    main()
