"""The tests here need a real Parrot, and skip without one."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def parrot(sh):
    """Fills the scratch folder with the PIR programs, and returns the library to preload."""
    library = sh.build / "hosts/parrot/preload.so"
    if not library.exists() or not shutil.which("parrot"):
        pytest.skip("needs Parrot on PATH, both for meson setup and now")
    for folder in (sh.root / "tests/traces", Path(__file__).parent / "programs"):
        for program in [*folder.glob("*.pir"), *folder.glob("*.winxed")]:
            shutil.copy(program, sh.folder)
    return library


@pytest.fixture
def record(sh):
    """Profiles a command and returns its report."""

    def run(*command, mode="count", status=0):
        sh.run("opscope", "run", "-q", "-m", mode, "-o", "profile", *command, status=status)
        return sh.report("profile")

    return run
