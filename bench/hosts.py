"""What the benchmarks run on each host: its programs, its floors and its peers."""

import argparse
import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from measure import BUILD, OPSCOPE, ROOT, WORKLOADS, Contender

FLOORS = BUILD / "bench/floors"
STUBS_FLOOR = FLOORS / "stubs_floor.so"
PEERS = ROOT / "bench/peers"
SYSTEM_PYTHON = "/usr/bin/python3"

# Runs a script after a statement, with the script's own sys.argv.
RUN_SCRIPT = (
    "import sys; sys.argv.pop(0); "
    "code = compile(open(sys.argv[0]).read(), sys.argv[0], 'exec'); {}; "
    "exec(code, {{'__name__': '__main__'}})"
)

Command = list[str]


@dataclass
class Host:
    interpreter: str
    extension: str
    # `real` is library code, `fib` is all calls, and `long` takes a second or more.
    programs: dict[str, Command]
    empty_program: Command
    peers: Callable[[Command], list[Contender]]
    # The commands that profile a program with a peer. The last prints the share of `first`.
    peer_share: Callable[[Command], list[Command]] = lambda program: []
    # Loads an empty hook, or on a host with no hook an empty loop.
    floor: Command = field(default_factory=list)
    has_hook: bool = False
    is_read_from_outside: bool = False


def workload(name: str, *arguments: str) -> Command:
    return [str(WORKLOADS / name), *arguments]


def printed(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def perl() -> Host:
    library = printed("perl", "-MConfig", "-e", "print $Config{privlib}")
    document = f"{library}/CPAN.pm"
    return Host(
        "perl",
        ".pl",
        {
            "real": ["/usr/bin/pod2text", document],
            "fib": workload("fib.pl", "28"),
            "long": ["/usr/bin/pod2text", *[document, "-"] * 14],
        },
        ["-e", "1"],
        lambda program: [Contender("NYTProf", ["perl", "-d:NYTProf", *program])],
        lambda program: [["perl", "-d:NYTProf", *program], ["perl", f"{PEERS}/nytprof_share.pl"]],
        floor=[f"-I{FLOORS}", "-MFloor"],
        is_read_from_outside=True,
    )


def lua(interpreter: str) -> Host:
    hook = f"dofile [[{PEERS}/line_hook.lua]]"
    load_floor = f"package.loadlib([[{FLOORS}/lua_floor.so]], 'luaopen_lua_floor')()"
    return Host(
        interpreter,
        ".lua",
        {
            "real": workload("json_roundtrip.lua"),
            "fib": workload("fib.lua", "30"),
            "long": workload("json_roundtrip.lua", "16"),
        },
        ["-e", "local x"],
        lambda program: [Contender("line hook in Lua", [interpreter, "-e", hook, *program])],
        lambda program: [[interpreter, f"{PEERS}/line_hook_share.lua", *program]],
        floor=["-e", load_floor] if interpreter == "lua5.4" else [],  # It is built for that one.
        has_hook=True,
    )


def python(interpreter: str) -> Host:
    # Debian's line_profiler, and our floor, are built for the system's Python alone.
    is_system = interpreter == SYSTEM_PYTHON

    def peers(program: Command) -> list[Contender]:
        found = [Contender("cProfile", [interpreter, "-m", "cProfile", "-o", "out", *program])]
        if is_system:
            found += [Contender("line_profiler", [interpreter, f"{PEERS}/every_line.py", *program])]
        # py-spy sometimes fails as the program starts or ends.
        for rate in ("100", "1000") if shutil.which("py-spy") else ():
            spy = ["py-spy", "record", "-f", "raw", "-o", "out", "-r", rate, "--", interpreter]
            found += [Contender(f"py-spy, {rate} Hz", [*spy, *program], attempts=10)]
        return found

    def peer_share(program: Command) -> list[Command]:
        return [[interpreter, f"{PEERS}/line_profiler_share.py", *program]] if is_system else []

    load = f"sys.path.append({str(FLOORS)!r}); import python_floor"
    return Host(
        interpreter,
        ".py",
        {
            "real": workload("stdlib.py"),
            "fib": workload("fib.py", "28"),
            "long": workload("stdlib.py", "32"),
        },
        ["-c", "pass"],
        peers,
        peer_share,
        floor=["-c", RUN_SCRIPT.format(load)] if is_system else [],
        has_hook=True,
        is_read_from_outside=True,
    )


def parrot() -> Host:
    def peers(program: Command) -> list[Contender]:
        command = ["parrot", "-R", "profiling", *program]
        return [
            Contender(f"Parrot's own, {output}", command, {"PARROT_PROFILING_OUTPUT": output})
            for output in ("none", "pprof")
        ]

    programs = {
        "loop": workload("loop.pir", "3000000"),
        "short-loop": workload("loop.pir", "666667"),
        "fib": workload("fib.pir", "24"),
        "long": workload("fib.pir", "31"),
    }
    return Host("parrot", ".pir", programs, workload("loop.pir", "1"), peers)


def built_pythons() -> dict[str, Host]:
    """One interpreter for each module in the build, found as the build found them."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    asked_for = next(option["value"] for option in options if option["name"] == "pythons")
    describe = "import sysconfig as s; print(*s.get_config_vars('py_version_short', 'SOABI'))"
    hosts: dict[str, Host] = {}
    found = [shutil.which(str(name)) for name in [SYSTEM_PYTHON, *asked_for, "python3"]]
    for interpreter in filter(None, found):
        version, abi = printed(interpreter, "-c", describe).split()
        if (BUILD / f"hosts/python/_opscope.{abi}.so").exists():
            hosts.setdefault(f"python{version}", python(interpreter))
    return dict(sorted(hosts.items()))


def built_hosts() -> dict[str, Host]:
    def is_built(folder: str) -> bool:
        return any((BUILD / "hosts" / folder).rglob("*.so"))

    hosts = {"perl": perl()} if is_built("perl") else {}
    # The versions whose dispatch table can be wrapped.
    hosts |= {f"lua{each}": lua(f"lua{each}") for each in ("5.4", "5.5") if is_built(f"lua/{each}")}
    hosts |= built_pythons()
    hosts |= {"parrot": parrot()} if is_built("parrot") else {}
    return {name: host for name, host in hosts.items() if shutil.which(host.interpreter)}


def add_host_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hosts",
        nargs="+",
        metavar="HOST",
        help="perl, lua, parrot, python, or one version such as lua5.4; by default all built",
    )


def chosen_hosts(parser: argparse.ArgumentParser, names: list[str] | None) -> dict[str, Host]:
    if not Path(OPSCOPE).is_file():
        parser.error(f"there is no {OPSCOPE}: build it, or set OPSCOPE_BUILD")
    built = built_hosts()
    chosen: dict[str, Host] = {}
    for wanted in names or built:
        matches = [name for name in built if wanted in (name, name.rstrip(".0123456789"))]
        if not matches:
            parser.error(f"the build has no host {wanted}, only {', '.join(built)}")
        chosen |= {name: built[name] for name in matches}
    return chosen
