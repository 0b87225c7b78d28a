"""Processes that are already running, for `attach`, `top` and `stack` to look at."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


def interpreters(build):
    """Those whose host is built, by name: the command, and the extension of its programs."""
    found = {
        "perl": ("perl", ".pl", "perl/opscope-reader.so"),
        **{f"lua5.{n}": (f"lua5.{n}", ".lua", f"lua/opscope-reader.5.{n}.so") for n in range(1, 6)},
        "python": ("/usr/bin/python3", ".py", "python/opscope-reader.*.so"),
        "parrot": ("parrot", ".pir", "parrot/runcore.so"),
    }
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    for python in next(each["value"] for each in options if each["name"] == "pythons"):
        found["newest python"] = (python, ".py", "python/opscope-reader.*.so")
    return {
        name: (command, extension)
        for name, (command, extension, module) in found.items()
        if shutil.which(command) and any((build / "hosts").glob(module))
    }


def eventually(condition):
    """Waits until it gives something true, and returns that."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
    return result


class Live:
    """Starts processes, each in a group of its own that is killed after the test."""

    eventually = staticmethod(eventually)

    def __init__(self, sh):
        self.sh = sh
        self.started = []

    def start(self, *command, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [str(word) for word in command],
            env={**self.sh.env, **(env or {})},
            **{"cwd": self.sh.folder, "text": True, "start_new_session": True, **pipes, **options},
        )
        self.started.append(process)
        return process

    def interpreter(self, host):
        known = interpreters(self.sh.build)
        if host not in known:
            pytest.skip(f"the host for {host} is not built")
        return known[host]

    def program(self, host, name, *arguments, under=None):
        """Starts one of programs/, `under` opscope run with these flags, until it is ready."""
        command, extension = self.interpreter(host)
        run = [] if under is None else ["opscope", "run", "-q", "-o", "whole", *under.split()]
        process = self.start(*run, command, PROGRAMS / (name + extension), *arguments)
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        return process

    def ask(self, process, request):
        print(request, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"

    def attach(self, process, output="window"):
        """Returns once it records."""
        attach = self.start("opscope", "attach", "-o", output, process.pid)
        line = attach.stderr.readline()
        assert "until Ctrl-C" in line, line + attach.stderr.read()
        attach.output = output
        return attach

    def finish(self, attach, by=signal.SIGINT):
        """Returns the window's report, with what the command said as `stderr`."""
        if by:
            attach.send_signal(by)
        said = attach.stderr.read()
        assert attach.wait() == 0, said
        return {**self.sh.report(attach.output), "stderr": said}

    def sample(self, process, seconds=0.6):
        self.sh.run("opscope", "attach", "--duration", seconds, "-o", "window", process.pid)
        return self.sh.report("window")

    def stack(self, process, until=""):
        def look():
            text = self.sh.run("opscope", "stack", process.pid).stdout
            return until in text and text

        return eventually(look)

    def top(self, process):
        """Starts `top` into a pipe. Returns it once it records."""
        top = self.start("opscope", "top", process.pid)
        self.read_until(top, "): the last ")
        return top

    @staticmethod
    def read_until(process, text):
        """Skips the lines of its output up to the first that has this text."""
        eventually(lambda: text in process.stdout.readline())

    @staticmethod
    def figure(report, name, key="calls"):
        return sum(each[key] for each in report["functions"] if each["name"].endswith(name))


@pytest.fixture
def live(sh):
    processes = Live(sh)
    yield processes
    for process in processes.started:
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        process.wait()
