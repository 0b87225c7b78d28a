"""The wheel that pip builds works in a virtual environment, without what it was built with."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def venv(tmp_path_factory, users_environment):
    """It sees Debian's pytest. To save time, the wheel has only the Python host."""
    folder = tmp_path_factory.mktemp("wheel")

    def run(*words):
        done = subprocess.run(
            words, capture_output=True, text=True, env=users_environment, cwd=folder
        )
        assert done.returncode == 0, done.stdout + done.stderr

    run("/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", "an env")
    pip = ["an env/bin/python", "-m", "pip", "--no-cache-dir", "--disable-pip-version-check"]
    (folder / "quick.ini").write_text(
        "[project options]\nperl = 'disabled'\nlua = 'disabled'\nparrot = 'disabled'\n"
        "[built-in options]\ncpp_args = ['-O0']\n"
    )
    options = f"--native-file={folder}/quick.ini"
    run(
        *pip,
        "wheel",
        "--no-index",
        "--no-build-isolation",
        f"--config-settings=setup-args={options}",
        ROOT,
    )
    run(*pip, "install", "--no-index", *folder.glob("*.whl"))
    return folder / "an env"


def test_the_commands_need_no_library_but_the_compilers_and_their_own(sh, venv):
    for command in ("opscope", "pprof2cg"):
        found = dict(re.findall(r"(\S+) => (.*) \(", sh.run("ldd", venv / "bin" / command).stdout))
        of_system = {
            name.split(".")[0] for name, path in found.items() if not path.startswith(str(venv))
        }
        assert "libfmt" in " ".join(found) and of_system <= {
            "libc",
            "libm",
            "libstdc++",
            "libgcc_s",
        }


def test_the_command_profiles_that_python(sh, venv):
    sh.write("a.py", "def work(): pass\nwork(); work()")
    sh.run(venv / "bin/opscope", "run", "-o", "p", venv / "bin/python", "a.py")
    report = json.loads(sh.run(venv / "bin/opscope", "report", "--json", "p").stdout)
    assert [each["calls"] for each in report["functions"] if each["name"] == "work"] == [2]


def test_the_module_and_the_plugin_are_found_with_no_setting(sh, venv):
    code = "import opscope as o\nwith o.record() as r: sorted([2, 1])\nprint(o.__file__, r.summary)"
    printed = sh.run(venv / "bin/python", "-c", code, env={"PATH": "/nowhere"}).stdout
    assert printed.startswith(str(venv)) and "elapsed" in printed
    sh.write("test_it.py", "def test_one(): pass")
    assert "test_one" in sh.run(venv / "bin/python", "-m", "pytest", "--opscope").stdout


def test_another_python_is_told_how_to_get_its_module_and_nothing_else(sh, venv):
    options = json.loads((sh.build / "meson-info/intro-buildoptions.json").read_text())
    others = next(each["value"] for each in options if each["name"] == "pythons")
    if not others:
        pytest.skip("no other Python: install micromamba, or set -Dpythons")
    said = sh.run(venv / "bin/opscope", "run", others[0], "-c", "pass", status=1).stderr
    assert said.count("opscope:") == 1 and f"{shutil.which(others[0])} -m pip install ." in said
