def await_program() -> None:
    """Opens the profile and begins to record once Python starts the program."""

def open(options: str, /) -> None:
    """Opens the profile, unless it is open."""

def begin_region() -> None: ...
def end_region(*ignored: object) -> None: ...
