"""Prints a man page: the template, with the command's own help in place of the line `@HELP@`.

Usage: man_page.py TEMPLATE COMMAND VERSION
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# `-o [ --output ] FILE` or `--json`, then text that may go on over more indented lines.
OPTION = re.compile(
    r"^  ((?:-\w \[ \S+ \]|--\S+)(?: [A-Z]+\b)?)\s+(.*(?:\n {3,}.*)*)", re.MULTILINE
)


def help_of(*command: str) -> str:
    return subprocess.check_output([*command, "--help"], text=True)


def section(text: str, title: str) -> str:
    return text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def roff(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")


def describe(text: str) -> Iterator[str]:
    usage, _, rest = text.removeprefix("Usage: ").partition("\n\n")
    yield from (".PP", f".B {roff(usage)}")
    for paragraph in rest.partition("\nOptions:")[0].strip().split("\n\n"):
        yield from (".PP", roff(paragraph))
    for names, meaning in OPTION.findall(section(text, "Options")):
        yield from (".TP", ".B " + roff(re.sub(r" \[ (\S+) \]", r", \1", names)), roff(meaning))
    yield from (".PP", "Examples:", ".IP", ".EX")
    yield from map(roff, section(text, "Examples").splitlines())
    yield ".EE"


def describe_all(command: str) -> Iterator[str]:
    overview = help_of(command)
    subcommands = re.findall(r"^  (\w+)", section(overview, "Commands"), re.MULTILINE)
    if not subcommands:
        yield from describe(overview)
    for name in subcommands:
        yield f".SS {name}"
        yield from describe(help_of(command, name))


if __name__ == "__main__":
    template, program, version = sys.argv[1:]
    page = Path(template).read_text().replace("@VERSION@", version)
    print(page.replace("@HELP@", "\n".join(describe_all(str(Path(program).resolve())))), end="")
