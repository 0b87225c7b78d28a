"""Loads the recorder as Python starts, and then leaves no trace on `sys.path`.

`opscope run` puts this folder on PYTHONPATH, where any Python may find it, so the syntax here is
also that of Python 2.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
MODULES = os.path.dirname(HERE)
RUN = os.environ.get("OPSCOPE_RUN")


def how_to_install():  # type: () -> str
    import sysconfig
    from shlex import quote

    start = "in opscope's source folder, run: %s -m " % quote(sys.executable)
    # pip refuses to install into a Python that belongs to the system's package manager (PEP 668).
    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    if sys.prefix != sys.base_prefix or not os.path.exists(marker):
        return start + "pip install ."
    return start + (
        "venv --system-site-packages ~/opscope-venv && ~/opscope-venv/bin/pip install .\n"
        "Then start the program with ~/opscope-venv/bin/python3"
    )


def how_to_get_a_module():  # type: () -> str
    import json
    from shlex import quote

    build = os.path.dirname(os.path.dirname(MODULES))
    try:
        with open(os.path.join(build, "meson-info", "intro-buildoptions.json")) as options:
            pythons = [each["value"] for each in json.load(options) if each["name"] == "pythons"][0]
    except OSError:  # It is installed.
        return how_to_install()
    option = quote("-Dpythons=" + ",".join(pythons + [sys.executable]))
    return "to build one, run: meson configure %s %s && ninja -C %s" % (
        quote(build),
        option,
        quote(build),
    )


def refuse():  # type: () -> None
    """Ends the program that was to be profiled; one that it started goes on, unprofiled."""
    version = "%d.%d%s" % (sys.version_info[0], sys.version_info[1], getattr(sys, "abiflags", ""))
    if version.rstrip("d") in ("3.11", "3.12", "3.13", "3.14", "3.15"):
        mend = how_to_get_a_module()
    else:
        mend = "opscope needs CPython 3.11 to 3.15, with the GIL"
    sys.stderr.write("opscope: no module in %s fits Python %s: %s\n" % (MODULES, version, mend))
    sys.stderr.flush()
    output = os.environ.get("OPSCOPE_OUTPUT", "") if RUN else ""
    if os.path.isfile(output) and os.path.getsize(output) == 0 and os.access(output, os.W_OK):
        os.utime(output, (0, 0))  # As in runcore/session/refuse.cpp.
    if RUN is None or RUN.startswith("%d:" % os.getpid()):
        os._exit(1)


def load():  # type: () -> None
    sys.path.insert(0, MODULES)
    try:
        import _opscope

        __import__("opscope")  # The program can import it, though it is not on the path.
        inherited = RUN is not None and __name__ == "sitecustomize"
        _opscope.await_program("" if inherited else MODULES)
    except ImportError as error:
        if "subinterpreters" not in str(error):
            refuse()
    finally:
        sys.path.remove(MODULES)
        sys.path_importer_cache.pop(MODULES, None)


def step_aside():  # type: () -> None
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    sys.path_importer_cache.pop(HERE, None)
    if RUN is None:  # From `python -m opscope`, which profiles one program.
        others = [each for each in os.environ.pop("PYTHONPATH", HERE).split(":") if each != HERE]
        if others:
            os.environ["PYTHONPATH"] = ":".join(others)


load()
step_aside()
if __name__ == "sitecustomize":  # Otherwise preload.c is running this.
    # The one that this hides, if there is one; `site` expects the ImportError if there is not.
    this = sys.modules.pop(__name__)
    __import__(__name__)
