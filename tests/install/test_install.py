"""What `meson install` and the Debian package hold works without the checkout."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

HERE = Path(__file__).parent
SCRIPTS = {
    "perl": ("a.pl", "sub work {} work() for 1 .. 7;"),
    "lua": ("a.lua", "local function work() end for _ = 1, 7 do work() end"),
    "python": ("a.py", "def work(): pass\nfor _ in range(7): work()"),
}


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory, users_environment):
    """The installed tree, moved to a prefix that it was not configured for."""
    folder = tmp_path_factory.mktemp("install")
    install = ["meson", "install", "-C", build, "--no-rebuild", "--destdir", folder / "stage"]
    # Only the Meson that configured a build can install it.
    subprocess.run(install, check=True, capture_output=True, env=users_environment)
    return next(folder.glob("stage/**/bin")).parent.rename(folder / "any prefix")


@pytest.fixture(scope="module")
def package(build, tmp_path_factory, users_environment):
    if not shutil.which("dpkg-deb"):
        pytest.skip("this is not Debian")
    command = [HERE.parents[1] / "scripts/deb", tmp_path_factory.mktemp("deb")]
    env = {name: value for name, value in users_environment.items() if not name.startswith("DEB")}
    return subprocess.check_output(command, text=True, env=env).strip()


def without_checkout(sh, *command):
    """Runs a command that sees the checkout and the build folder as empty."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if sh.run(*unshare, "true", status=None).returncode:
        pytest.skip("this system allows no mount namespace to hide the checkout in")
    hide = [f"mount -t tmpfs none {shlex.quote(str(path))}" for path in (sh.build, sh.root)]
    return sh.run(*unshare, "sh", "-ec", "; ".join([*hide, 'exec "$@"']), "-", *command)


def assert_profiles(sh, prefix, host):
    if not any((sh.build / "hosts" / host).glob("**/*.so")):
        pytest.skip(f"the {host} host is not built")
    opscope = prefix / "bin/opscope"
    without_checkout(sh, opscope, "run", "-o", "p", sh.write(*SCRIPTS[host]))
    functions = json.loads(without_checkout(sh, opscope, "report", "--json", "p").stdout)[
        "functions"
    ]
    assert [each["calls"] for each in functions if each["name"].endswith("work")] == [7]


@pytest.mark.parametrize("host", SCRIPTS)
def test_the_installed_command_profiles_each_language(sh, prefix, host):
    assert_profiles(sh, prefix, host)


def test_the_installed_converter_reads_what_the_installed_command_writes(sh, prefix):
    script = sh.write(*SCRIPTS["perl"])
    without_checkout(sh, prefix / "bin/opscope", "run", "-f", "pprof", "-o", "a.pprof", script)
    without_checkout(sh, prefix / "bin/pprof2cg", "a.pprof")
    assert "work" in (sh.folder / "a.out").read_text()


@pytest.fixture
def system(sh, package):
    """The root of a system that the package is installed in."""
    system = sh.folder / "system"
    (system / "var/lib/dpkg").mkdir(parents=True)
    # With this system's list of packages, dpkg checks the package's dependencies for real.
    shutil.copy("/var/lib/dpkg/status", system / "var/lib/dpkg")
    options = [f"--root={system}", "--force-not-root", "--force-bad-path", "--log=/dev/null"]
    sh.run("dpkg", *options, "--install", package)
    return system


@pytest.mark.parametrize("host", SCRIPTS)
def test_the_debian_package_installs_and_profiles_each_language(sh, system, host):
    assert_profiles(sh, system / "usr", host)


# How each interpreter tells its search path, takes another, and loads the module.
SEARCHES = {
    "perl": (["perl", "-e", 'print join ":", @INC'], "PERL5LIB", ["-MDevel::Opscope"]),
    "lua": (["lua5.4", "-e", "io.write(package.cpath)"], "LUA_CPATH", ["-l", "opscope"]),
    "python": (
        ["python3", "-c", "import sys; print(*sys.path, sep=':')"],
        "PYTHONPATH",
        ["-mopscope"],
    ),
}


@pytest.mark.parametrize("host", SCRIPTS)
def test_the_debian_package_puts_each_module_where_its_interpreter_looks(sh, system, host):
    if not any((sh.build / "hosts" / host).glob("**/*.so")):
        pytest.skip(f"the {host} host is not built")
    ask, variable, flags = SEARCHES[host]
    path = re.sub(r"(^|[:;])/", rf"\1{system}/", sh.run(*ask).stdout.strip())
    env = {variable: path, "OPSCOPE_MODE": "count", "OPSCOPE_OUTPUT": "p"}
    sh.run(ask[0], *flags, sh.write(*SCRIPTS[host]), env=env)
    functions = sh.report("p")["functions"]
    assert [each["calls"] for each in functions if each["name"].endswith("work")] == [7]


def assert_records(sh, program, env=None):
    sh.run(program, "format=totals,mode=count,output=p", env=env)
    assert [(each["name"], each["count"]) for each in sh.report("p")["opcodes"]] == [("nop", 7)]


def test_a_c_program_builds_against_the_installed_library(sh, prefix):
    # pkg-config's output cannot carry the space in the prefix's name through a shell.
    (sh.folder / "prefix").symlink_to(prefix)
    description = next(prefix.glob("**/opscope.pc")).relative_to(prefix)
    query = ["pkg-config", "--define-variable=prefix=prefix", "--cflags", "--libs"]
    flags = sh.run(*query, f"prefix/{description}").stdout.split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    sh.run("gcc", *strict, HERE / "consumer.c", "-o", "consumer", *flags)
    assert re.search(r"NEEDED +libopscope\.so\.\d+", sh.run("objdump", "-p", "consumer").stdout)
    assert_records(sh, "./consumer", {"LD_LIBRARY_PATH": f"prefix/{description.parents[1]}"})


def test_the_installed_cpp_header_needs_no_other_of_ours(sh, prefix):
    sh.write("a.cpp", "#include <opscope/runloop.hpp>\n")
    sh.run("g++", "-std=c++20", "-fsyntax-only", "-I", prefix / "include", "a.cpp")


def test_a_debug_build_of_a_meson_project_gets_an_optimised_recorder(sh):
    builds = [log.parent.name for log in sh.root.glob("*/meson-logs")]
    unwanted = shutil.ignore_patterns(".*", "node_modules", "build-*", *builds)
    shutil.copytree(sh.root, sh.folder / "origin", ignore=unwanted)
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        sh.run(*git, *words)

    (sh.folder / "vm/subprojects").mkdir(parents=True)
    shutil.copy(HERE / "consumer.c", sh.folder / "vm")
    sh.write(
        "vm/subprojects/opscope.wrap",
        f"[wrap-git]\nurl = file://{sh.folder}/origin\nrevision = head\n",
    )
    sh.write(
        "vm/meson.build",
        "project('vm', 'c')\n"
        "executable('consumer', 'consumer.c', dependencies: dependency('opscope'))\n",
    )
    sh.run("meson", "setup", "--buildtype=debug", "--force-fallback-for=opscope", "out", "vm")
    levels = {
        Path(entry["file"]).name: re.findall(r" -O(\w)", entry["command"])[-1]
        for entry in json.loads((sh.folder / "out/compile_commands.json").read_text())
    }
    assert levels.pop("consumer.c") == "0"
    assert levels and {name for name, level in levels.items() if level not in "23"} == set()

    # That it links and works can be seen in half the time without optimising.
    sh.run("meson", "configure", "-Dcpp_args=-O0 -g0", "out")
    sh.run("ninja", "-C", "out", "consumer", timeout=1200)
    assert_records(sh, "out/consumer")


def exported(sh, library):
    table = sh.run("nm", "--dynamic", "--defined-only", "--demangle", library).stdout
    symbols = [line.split(maxsplit=2) for line in table.splitlines()]
    return sorted(name.partition("@")[0] for _, kind, name in symbols if kind != "A")


def test_the_library_exports_exactly_the_listed_symbols(sh, prefix):
    listed = (HERE / "exported_symbols.txt").read_text().splitlines()
    assert exported(sh, next(prefix.glob("**/libopscope.so"))) == listed


def test_a_host_module_exports_only_its_entry_points(sh, prefix):
    """Those are the names that the linker scripts in the host's folder make global."""
    checked = []
    for folder in (sh.root / "hosts").iterdir():
        scripts = "".join(
            path.read_text() for path in [*folder.rglob("*.map"), sh.root / "remote/reader.map"]
        )
        entry_points = re.findall(r"\w+", " ".join(re.findall(r"(?s)global:(.*?)local:", scripts)))
        for module in prefix.glob(f"**/opscope/{folder.name}/**/*.so"):
            assert [name for name in exported(sh, module) if name not in entry_points] == []
            checked.append(module)
    assert checked and sorted(checked) == sorted(prefix.glob("**/opscope/**/*.so"))


@pytest.mark.parametrize(
    "command",
    [
        "opscope run",
        "opscope attach",
        "opscope top",
        "opscope stack",
        "opscope report",
        "opscope annotate",
        "opscope diff",
        "opscope convert",
        "pprof2cg",
    ],
)
def test_the_man_page_renders_cleanly_and_has_every_flag(sh, prefix, command):
    page = prefix / f"share/man/man1/{command.split()[0]}.1"
    done = sh.run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=500n", "-ww", page)
    assert done.stderr == ""
    flags = re.findall(r"(?m)^  (?:-. \[ )?(--\S+)", sh.run(*command.split(), "--help").stdout)
    entries = re.findall(r"(?m)^ {7}(?:-., )?(--\S+)", done.stdout)
    assert flags and [flag for flag in flags if flag not in entries] == []


def completions(sh, prefix, line):
    words = line.split(" ")
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _opscope; echo "${COMPREPLY[@]}" """
    source = prefix / "share/bash-completion/completions" / words[0]
    return sorted(set(sh.run("bash", "-c", script, "-", source, *words).stdout.split()))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("opscope r", ["report", "run"]),
        ("opscope run --no-", ["--no-children", "--no-sources"]),
        ("opscope run -m c", ["calls", "count"]),
        ("opscope run --mode = s", ["sample"]),
        ("opscope run --clock =", ["cpu", "wall"]),
        ("opscope run -o out --clock ", ["cpu", "wall"]),
        ("opscope run -q -m count pod2te", ["pod2text"]),
        ("opscope run -q perl --no-", []),
        ("opscope convert -t c", ["callgrind", "chicken", "chrome"]),
        ("pprof2cg --ou", ["--output"]),
    ],
)
def test_bash_completes_commands_flags_and_values(sh, prefix, line, expected):
    assert completions(sh, prefix, line) == expected


@pytest.mark.parametrize(
    "flag",
    [
        "run --mode",
        "run --format",
        "run --clock",
        "report --by",
        "report --sort",
        "diff --metric",
        "convert -o out -t",
    ],
)
def test_bash_offers_the_values_that_the_command_takes(sh, prefix, flag):
    refusal = sh.run("opscope", *flag.split(), "?", "a", "b", status=None).stderr
    taken = re.search(r"(?:use|one of) (.*?)(?:, not|$)", refusal, re.MULTILINE)[1]
    assert completions(sh, prefix, f"opscope {flag} ") == sorted(re.split(", | or ", taken))
