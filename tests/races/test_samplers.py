"""The samplers of Lua and Python look into a VM that is running, yet race with nothing of ours.

OPSCOPE_TSAN_BUILD names a build with ThreadSanitizer to take the modules from. Without it the same
programs run on the usual modules, where a race can only show as a crash.
"""

import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent

TSAN_OPTIONS = [
    # The VM is not instrumented, so TSan sees only its calls of memset, mmap and the like. The
    # samplers read that memory on purpose. What is left are races with our code on both sides.
    "ignore_noninstrumented_modules=1",
    f"suppressions='{HERE / 'suppressions.txt'}'",
    "history_size=7",
    "exitcode=0",
    "verbosity=1",
]


def findings(log):
    # TSan forgets old stacks, and then cannot tell whether a suppression applies.
    reports = [text for text in log.split("=" * 18) if "WARNING: ThreadSanitizer" in text]
    return [text for text in reports if "failed to restore the stack" not in text]


@pytest.fixture
def tsan_build(users_environment):
    folder = users_environment.get("OPSCOPE_TSAN_BUILD")
    return folder and Path(folder).resolve()


@pytest.fixture
def hosts(build, tsan_build):
    return (tsan_build or build) / "hosts"


@pytest.fixture(params=["sample", "mixed"])
def mode(request):
    return request.param


@pytest.fixture
def sample(sh, tsan_build, mode):
    """Samples a command. `work` must get samples, and TSan must find nothing."""

    def run(module, *command, **env):
        if not module.exists() and not tsan_build:
            pytest.skip(f"{module.name} is not built")
        env.update(OPSCOPE_MODE=mode, OPSCOPE_RATE="5000", OPSCOPE_OUTPUT="p")
        if tsan_build:
            assert "__tsan_read8" in sh.run("nm", "--dynamic", module).stdout
            libraries = [
                sh.run("g++", f"-print-file-name={name}").stdout.strip()
                for name in ("libtsan.so", "libstdc++.so")
            ]
            preload = f"LD_PRELOAD={':'.join(libraries)}"
            command = ["env", preload, f"TSAN_OPTIONS={':'.join(TSAN_OPTIONS)}", *command]
        log = sh.run(*command, env=env).stderr
        assert ("Running under ThreadSanitizer" in log) == bool(tsan_build)
        assert not findings(log), "".join(findings(log))
        functions = sh.report("p")["functions"]
        assert any(each["inclusive_ns"] for each in functions if each["name"] == "work")

    return run


@pytest.mark.parametrize("version", ["5.4", "5.3"])
def test_luas_sampler_has_no_race(sample, hosts, version, mode):
    if (version, mode) == ("5.3", "mixed"):
        pytest.skip("the hook cannot count and sample in one run")
    module = hosts / "lua" / version / "opscope.so"
    sample(module, f"lua{version}", HERE / "programs/busy.lua", LUA_CPATH=f"{module.parent}/?.so")


def test_pythons_sampler_has_no_race(sh, sample, hosts):
    options = json.loads((hosts.parent / "meson-info/intro-buildoptions.json").read_text())
    further = next(option["value"] for option in options if option["name"] == "pythons")
    for python in ["python3", *further]:
        ask = "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'))"
        module = hosts / f"python/_opscope{sh.run(python, '-c', ask).stdout.strip()}"
        sample(module, python, HERE / "programs/busy.py", PYTHONPATH=str(module.parent))
