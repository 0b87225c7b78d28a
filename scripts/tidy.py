"""Runs clang-tidy on all cores, once on each of the given files that the build compiles."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def sources_of(file: Path) -> list[Path]:
    """Those that a batch includes, or else the file itself."""
    if not re.search(r"-unity\d+\.", file.name):
        return [file]
    return [Path(name) for name in re.findall(r"#include *<(.*)>", file.read_text())]


def first_commands(build: Path) -> dict[Path, object]:
    """A host is compiled for each version of its VM, and clang-tidy would repeat every one."""
    commands: dict[Path, object] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in sources_of(Path(entry["directory"], entry["file"])):
            command = entry["command"].removesuffix(entry["file"]) + shlex.quote(str(source))
            commands.setdefault(
                source.resolve(), {**entry, "file": str(source), "command": command}
            )
    return commands


def tidy(database: str, source: Path) -> bool:
    done = subprocess.run(
        ["clang-tidy", "--quiet", "-p", database, str(source)], capture_output=True, text=True
    )
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, names: list[str]) -> int:
    commands = first_commands(build)
    sources = [Path(name).resolve() for name in names]
    for source in sources:
        if source not in commands:
            print(f"not in this build, so not checked: {os.path.relpath(source)}")
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        results = [pool.submit(tidy, database, source) for source in sources if source in commands]
        return 0 if all([result.result() for result in results]) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
