def await_program(folder: str = "", /) -> None:
    """Opens the profile and begins to record once Python starts the program.

    Given this module's `folder`, it has multiprocessing's workers load it from there.
    """

def join_run(folder: bytes, output: bytes, run: bytes, /) -> None:
    """In such a worker, begins to record as a child of `run`, beside `output`."""

def open(options: str, /) -> None:
    """Opens the profile, unless it is open."""

def begin_region() -> None: ...
def end_region(*ignored: object) -> None: ...
