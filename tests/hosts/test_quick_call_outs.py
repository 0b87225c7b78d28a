"""A stub saves no vector register around a quick call-out, so the compiler must have used none."""

import platform
import re

import pytest


@pytest.mark.unsanitized
@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has stubs")
def test_quick_call_outs_use_no_vector_register_and_call_nothing_that_might(sh):
    objects = list(sh.build.glob("hosts/**/*quick_calls.cpp.o"))
    if not objects:
        pytest.skip("neither the Lua host nor the Python host is built")
    for each in objects:
        listing = sh.run("objdump", "--disassemble", "--reloc", each).stdout
        assert re.search(r"\bret", listing)
        assert not re.findall(r"%[xyz]mm\d+", listing), each
        assert not re.findall(r"R_X86_64_PLT32\s+(\S+)|(?:call|jmp)\s+\*", listing), each
