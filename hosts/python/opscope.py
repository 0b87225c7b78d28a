"""Profile Python op by op.

    python -m opscope SCRIPT [ARG...]      (or -m MODULE, or -c COMMAND)

    with opscope.profile():
        ...

    @opscope.profile()
    def function(): ...

    with opscope.record("own.opscope") as recording:
        ...
    print(recording.summary)
"""

# Whatever is imported here, the profiled program would no longer import itself.
import os
import sys

import _opscope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, TypeVar

    from _opscope_extras.recording import Recording

    Function = TypeVar("Function", bound=Callable[..., Any])

__all__ = ["profile", "record"]


class _InC:
    """A method that is a function of C once it is bound, so `with` records no frame of ours."""

    def __init__(self, bind: "Callable[[Any], Callable[..., Any]]") -> None:
        self.bind = bind

    def __get__(self, instance: "Any", owner: "Any" = None) -> "Callable[..., Any]":
        if instance is None:  # `ExitStack` takes it from the class, and passes the instance later.
            return lambda later, *arguments: self.bind(later)(*arguments)
        return self.bind(instance)


class _Region:
    """Records into the profile that is open, during a `with` block or a decorated function."""

    def _prepare(self) -> None:
        pass

    @_InC
    def __enter__(self) -> "Callable[[], None]":
        self._prepare()
        return _opscope.begin_region

    @_InC
    def __exit__(self) -> "Callable[..., None]":
        return _opscope.end_region

    def __call__(self, function: "Function") -> "Function":
        import functools
        import inspect

        def call(*args: "Any", **keywords: "Any") -> "Any":
            with self:
                return function(*args, **keywords)

        def generate(*args: "Any", **keywords: "Any") -> "Any":
            with self:
                return (yield from function(*args, **keywords))

        async def wait(*args: "Any", **keywords: "Any") -> "Any":
            with self:
                return await function(*args, **keywords)

        wrapper: "Any" = call
        if inspect.iscoroutinefunction(function):
            wrapper = wait
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.isasyncgenfunction(function):
            # A wrapper would be a second generator, which the event loop closes beside the first.
            print(
                f"opscope: {function.__name__} is an async generator, which the decorator cannot "
                "record: put a `with` block inside it",
                file=sys.stderr,
            )
            return function
        wrapped: "Function" = functools.wraps(function)(wrapper)
        return wrapped


class profile(_Region):
    """Records while a `with` block or a decorated function runs.

    All regions of a process go into one profile, which ends when the process does. The first
    region's `options`, such as "format=totals,output=a.opscope", beat the environment; under
    `opscope run` its flags hold instead. Options that come too late get a warning.
    """

    def __init__(self, options: str = "") -> None:
        if not isinstance(options, str):
            raise TypeError("opscope: write @opscope.profile(), with any options in one string")
        self._options = options

    def _prepare(self) -> None:
        _opscope.open(self._options)


def _extra(name: str) -> "Any":
    """One of the modules in the package beside `_opscope`, which need not be on `sys.path`."""
    import importlib
    import importlib.util

    package = "_opscope_extras"
    if package not in sys.modules:
        first = os.path.join(
            os.path.dirname(os.path.realpath(_opscope.__file__)), package, "__init__.py"
        )
        spec = importlib.util.spec_from_file_location(package, first)
        assert spec is not None
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{package}.{name}")


def record(path: "str | os.PathLike[str] | None" = None, options: str = "") -> "Recording":
    """Records a `with` block into a profile of its own, by default a temporary one.

    After the block, the result has the profile's `path` and `summary`, and gives its `report()` as
    the JSON's values and its `html()` page.
    """
    recording: "Recording" = _extra("recording").Recording(path, options)
    return recording


def load_ipython_extension(shell: "Any") -> None:
    """`%load_ext opscope` brings the cell magic `%%opscope`."""
    _extra("notebook").register(shell)


def _name_for_loader(folder: str) -> str:
    """LD_PRELOAD has no quoting, so a descriptor names an awkward folder, as in launch.cpp."""
    if " " not in folder and ":" not in folder:
        return folder
    import fcntl

    above_a_shells_own = 64
    descriptor = os.open(folder, os.O_PATH)
    try:
        descriptor = fcntl.fcntl(descriptor, fcntl.F_DUPFD, above_a_shells_own)
    except OSError:  # The limit is lower.
        os.set_inheritable(descriptor, True)
    return f"/proc/self/fd/{descriptor}"


def _main() -> None:
    """Starts the interpreter afresh, so that the program has no frame of ours below it."""
    program = sys.argv[1:]
    if not program or program[0] in ("-h", "--help"):
        print(__doc__, file=sys.stdout if program else sys.stderr)
        sys.exit(0 if program else 2)
    interpreter = sys.orig_argv[: -len(program)]
    if interpreter[-1] == "opscope":
        interpreter.pop()
    # The -m may have ended a group of flags, as in -um.
    flags = interpreter.pop().removesuffix("opscope").removesuffix("m")
    interpreter += [flags] if flags != "-" else []

    boot = os.path.join(os.path.dirname(os.path.realpath(_opscope.__file__)), "boot")
    if sys.flags.ignore_environment or sys.flags.no_site or ":" in boot:
        # Last, since a sanitizer's runtime must come first.
        variable = "LD_PRELOAD"
        entries = [os.environ.get(variable), os.path.join(_name_for_loader(boot), "preload.so")]
    else:
        variable = "PYTHONPATH"
        entries = [boot, os.environ.get(variable)]
    value = ":".join(entry for entry in entries if entry is not None)
    os.execve(sys.executable, interpreter + program, {**os.environ, variable: value})


if __name__ == "__main__":
    _main()
