from typing import Callable

def await_program(folder: str = "", /) -> None:
    """Opens the profile and begins to record once Python starts the program.

    Given this module's `folder`, it has multiprocessing's workers load it from there.
    """

def join_run(folder: bytes, output: bytes, run: bytes, /) -> None:
    """In such a worker, begins to record as a child of `run`, beside `output`."""

def open(options: str, /) -> None:
    """Opens the profile, unless it is open."""

def open_totals(options: str, scratch: bytes, /) -> str:
    """Opens a profile of totals at `scratch`, unless one is open. Returns that profile's path."""

def unnamed_threads() -> list[str]:
    """What a profile calls the other threads that are alive, and not started by `threading`."""

def begin_region() -> None: ...
def end_region(*ignored: object) -> None: ...
def begin_region_of(owner: object, /) -> object:
    """Returns `owner`."""

def end_region_then(finish: Callable[[], None], /, *ignored: object) -> None: ...
