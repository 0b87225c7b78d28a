"""Runs clang-tidy on all cores, once on each of the given files that the build compiles.

Files that the build compiles in one batch are checked as one too, which is several times faster.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def is_batch(unit: Path) -> bool:
    return re.search(r"-unity\d+\.", unit.name) is not None


def sources_of(unit: Path) -> list[Path]:
    names = re.findall(r"#include *<(.*)>", unit.read_text()) if is_batch(unit) else [str(unit)]
    return [Path(name).resolve() for name in names]


def first_commands(build: Path) -> dict[Path, object]:
    """A host is compiled for each version of its VM, and clang-tidy would repeat every one."""
    commands: dict[Path, object] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        commands.setdefault(Path(entry["directory"], entry["file"]).resolve(), entry)
    return commands


def tidy(database: str, unit: Path) -> bool:
    # A batch lies in the build folder, from where clang-tidy may not find the settings by itself.
    # Other files must find their own, since the tests have theirs.
    settings = Path(__file__).resolve().parents[1] / ".clang-tidy"
    for_batch = [f"--config-file={settings}", "--checks=-bugprone-suspicious-include"]
    options = for_batch if is_batch(unit) else []
    done = subprocess.run(
        ["clang-tidy", "--quiet", *options, "-p", database, str(unit)],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(build: Path, names: list[str]) -> int:
    commands = first_commands(build)
    unit_of = {source: unit for unit in commands for source in sources_of(unit)}
    sources = [Path(name).resolve() for name in names]
    units = dict.fromkeys(unit_of[source] for source in sources if source in unit_of)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        results = [pool.submit(tidy, database, unit) for unit in units]
    for source in sources:
        if source not in unit_of:
            print(f"not in this build, so not checked: {os.path.relpath(source)}")
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
