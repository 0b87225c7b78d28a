"""Checks that the given files include only from the folders below their own."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

RECORDER = ("opscope/", "runcore/", "emitters/", "lineinfo/")
MODEL = ("profile/", "emitters/", "lineinfo/")

# The public headers are included as <opscope/...>. Tests and benchmarks may include anything.
ALLOWED = {
    "lineinfo": ("lineinfo/",),
    "emitters": ("emitters/", "lineinfo/"),
    "runcore/include": ("opscope/",),
    "runcore": RECORDER,
    # A host's launcher is part of the command, and never runs in the profiled process.
    "hosts/*/launch.cpp": ("cli/launch/", "cli/command.hpp", "lineinfo/languages.hpp"),
    # So is the reader that it loads to look into another process.
    "hosts/*/outside": ("hosts/", "remote/", *RECORDER),
    "hosts": ("hosts/", *RECORDER),
    "profile": MODEL,
    "remote": ("remote/", "profile/", *RECORDER),
    "reports": ("reports/", *MODEL),
    "cli/attach": ("cli/", "remote/", "reports/", "runcore/", *MODEL),
    "cli": ("cli/", "reports/", "runcore/session/settings.hpp", *MODEL),
    "examples": ("examples/", "opscope/"),
}
OURS = ("../", "tests/", "bench/", *(path for paths in ALLOWED.values() for path in paths))
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)')


def faults(path: Path) -> Iterator[str]:
    folder = next((each for each in ALLOWED if fnmatch(f"{path}/", f"{each}/*")), None)
    if folder is None:
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        found = INCLUDE.match(line)
        if found and found[1].startswith(OURS) and not found[1].startswith(ALLOWED[folder]):
            yield f"{path}:{number}: {folder} may not include {found[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
