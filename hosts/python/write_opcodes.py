"""Prints, as C++, the table of opcodes of the interpreter that runs this."""

import dis
import opcode
import sys
from typing import Any

# These run guest code as their job, so that is no escape.
CALLS = """CALL CALL_KW CALL_FUNCTION_EX FOR_ITER SEND IMPORT_NAME BEFORE_WITH BEFORE_ASYNC_WITH
    WITH_EXCEPT_START""".split()
EXITS = """RETURN_VALUE RETURN_CONST YIELD_VALUE RAISE_VARARGS RERAISE""".split()
LOOK_UPS = "LOAD_NAME LOAD_GLOBAL LOAD_ATTR LOAD_METHOD".split()
ANNOUNCERS = "DO_TRACING INSTRUMENTED_LINE INSTRUMENTED_INSTRUCTION".split()

internals: dict[str, Any] = {**vars(opcode), **vars(dis)}
names: list[str] = internals["_all_opname"][:256]
if sys.version_info < (3, 12):
    names[255] = "DO_TRACING"
plain_names: dict[str, str] = internals["deoptmap"]
caches = internals["_inline_cache_entries"]


def flow_of(name: str) -> str:
    if opcode.opmap.get(name) in opcode.hasjrel:
        return "jump_back" if "BACKWARD" in name else "jump"
    return "exit" if name in EXITS else "next"


def row(name: str) -> str:
    plain = name.removeprefix("INSTRUMENTED_")
    plain = plain_names.get(plain, plain)
    number = opcode.opmap.get(plain, 0)
    size = 1 + (caches.get(plain, 0) if hasattr(caches, "get") else caches[number])
    flags = ", ".join(str(plain in group).lower() for group in (CALLS, LOOK_UPS))
    # An adaptive op of 3.11 is a plain one that is waiting to be specialised.
    form = name if name in plain_names and not name.endswith("_ADAPTIVE") else ""
    fields = f'"{plain}", {number}, {size}, Flow::{flow_of(plain)}, {flags}, "{form}"'
    return f"    {{{fields}, {str(name in ANNOUNCERS).lower()}}},"


def stack_effect(number: int, argument: int, jump: bool = False) -> int:
    takes_none = sys.version_info < (3, 13) and number < opcode.HAVE_ARGUMENT
    try:
        return dis.stack_effect(number, None if takes_none else argument, jump=jump)
    except ValueError:  # There is no such plain op.
        return 0


def effect_row(number: int) -> str:
    low = [stack_effect(number, argument) for argument in range(16)]
    steps = stack_effect(number, 16) - low[0], stack_effect(number, 0, jump=True) - low[0]
    return f"    {{{{{', '.join(map(str, low))}}}, {steps[0]}, {steps[1]}}},"


print('#include "hosts/python/opcodes.hpp"')
print("namespace opscope::python {")
print("constinit const std::array<Opcode, 256> opcodes{{", *map(row, names), "}};", sep="\n")
print("constinit const std::array<StackEffect, 256> stack_effects{{")
print(*map(effect_row, range(256)), "}};", "}", sep="\n")
