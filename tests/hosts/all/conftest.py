"""For promises that hold on every host: one small program in each language."""

import shutil

import pytest

# Each calls `step` 300 times, runs the shell command in its first argument, and calls it 300 more.
PROGRAMS = {
    "perl": (
        "main.pl",
        """sub step { 1 } sub steps { step() for 1 .. 300 }
        steps(); system $ARGV[0]; @x = sort { steps() } 1, 2; print "done\\n";""",
    ),
    "lua": (
        "main.lua",
        """local function step() end
        local function steps() for _ = 1, 300 do step() end end
        steps() os.execute(arg[1]) coroutine.wrap(steps)() print "done" """,
    ),
    "python": (
        "main.py",
        "import os, sys\n"
        "def step(): pass\n"
        "def steps(): yield [step() for _ in range(300)]\n"
        "next(steps()); os.system(sys.argv[1]); exec('next(steps())'); print('done')",
    ),
    "parrot": (
        "main.pir",
        """.sub main :main
          .param pmc argv
          steps()
          $S0 = argv[1]
          spawnw $I0, $S0
          steps()
          say "done"
        .end
        .sub steps
          $I0 = 300
        again:
          step()
          dec $I0
          if $I0 goto again
        .end
        .sub step
        .end
        """,
    ),
}


class Host:
    def __init__(self, sh, name):
        self.sh, self.name = sh, name
        self.program = sh.write(*PROGRAMS[name])

    def run(self, flags, shell_command="true", output="out", **options):
        command = ["opscope", "run", "-o", output, *flags.split(), self.program, shell_command]
        return self.sh.run(*command, **options)

    def steps(self, report):
        return sum(each["calls"] for each in report["functions"] if each["name"].endswith("step"))


@pytest.fixture(params=PROGRAMS)
def host(request, sh):
    name = request.param
    if not list((sh.build / "hosts" / name).rglob("*.so")) or (
        name == "parrot" and not shutil.which("parrot")
    ):
        pytest.skip(f"the host for {name} is not built")
    return Host(sh, name)
