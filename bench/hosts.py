"""What the speed benchmark runs on each host: its programs, its floor and its peers."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from measure import BUILD, ROOT, WORKLOADS, Contender

FLOORS = BUILD / "bench/floors"
PYTHON = "/usr/bin/python3"

# Runs a script after a statement, with the script's own sys.argv.
RUN_SCRIPT = (
    "import sys; sys.argv.pop(0); "
    "code = compile(open(sys.argv[0]).read(), sys.argv[0], 'exec'); {}; "
    "exec(code, {{'__name__': '__main__'}})"
)


@dataclass
class Host:
    interpreter: str
    programs: dict[str, list[str]]
    empty_program: list[str]
    floor: list[str] | None
    peers: Callable[[list[str]], list[Contender]]
    is_hooked: bool = False


def workload(name: str, *arguments: str) -> list[str]:
    return [str(WORKLOADS / name), *arguments]


def perl() -> Host:
    library = subprocess.check_output(
        ["perl", "-MConfig", "-e", "print $Config{privlib}"], text=True
    )
    return Host(
        "perl",
        {"fib": workload("fib.pl", "28"), "pod2text": ["/usr/bin/pod2text", f"{library}/CPAN.pm"]},
        ["-e", "1"],
        [f"-I{FLOORS}", "-MFloor"],
        lambda program: [Contender("NYTProf", ["perl", "-d:NYTProf", *program])],
    )


def lua() -> Host:
    hook = f"dofile [[{ROOT}/bench/peers/line_hook.lua]]"
    return Host(
        "lua5.4",
        {"fib": workload("fib.lua", "30"), "dkjson": workload("json_roundtrip.lua")},
        ["-e", "local x"],
        ["-e", f"package.loadlib([[{FLOORS}/lua_floor.so]], 'luaopen_lua_floor')()"],
        lambda program: [Contender("line hook in Lua", ["lua5.4", "-e", hook, *program])],
        is_hooked=True,
    )


def python() -> Host:
    def peers(program: list[str]) -> list[Contender]:
        every_line = str(ROOT / "bench/peers/every_line.py")
        return [
            Contender("cProfile", [PYTHON, "-m", "cProfile", "-o", "out", *program]),
            Contender("line_profiler", [PYTHON, every_line, *program]),
        ]

    load = f"sys.path.append({str(FLOORS)!r}); import python_floor"
    return Host(
        PYTHON,
        {"fib": workload("fib.py", "28"), "stdlib": workload("stdlib.py")},
        ["-c", "pass"],
        ["-c", RUN_SCRIPT.format(load)],
        peers,
        is_hooked=True,
    )


def parrot() -> Host:
    def peers(program: list[str]) -> list[Contender]:
        command = ["parrot", "-R", "profiling", *program]
        return [
            Contender(f"Parrot's own, {output}", command, {"PARROT_PROFILING_OUTPUT": output})
            for output in ("none", "pprof")
        ]

    programs = {
        "loop": workload("loop.pir", "3000000"),
        "short loop": workload("loop.pir", "666667"),
        "fib": workload("fib.pir", "24"),
    }
    return Host("parrot", programs, workload("loop.pir", "1"), None, peers)


def built_hosts() -> dict[str, Host]:
    makers = {"perl": perl, "lua": lua, "python": python, "parrot": parrot}
    hosts = {
        name: make() for name, make in makers.items() if any((BUILD / "hosts" / name).rglob("*.so"))
    }
    return {name: host for name, host in hosts.items() if shutil.which(host.interpreter)}
