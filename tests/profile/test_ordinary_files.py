"""Files as people have them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import lzma
import subprocess
from pathlib import Path

import pytest

TRACES = Path(__file__).parent.parent / "traces"
CLEAN = (TRACES / "newline_name.pprof").read_bytes()
CRLF = CLEAN.replace(b"\n", b"\r\n")


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def after_each_record(extra):
    return CLEAN.replace(b"}x}\n", b"}x}" + extra + b"\n")


VARIANTS = {
    "crlf": lambda: CRLF,
    "bom": lambda: b"\xef\xbb\xbf" + CLEAN,
    "powershell": lambda: b"\xff\xfe" + CRLF.decode().encode("utf-16-le"),
    "utf-16 big-endian": lambda: b"\xfe\xff" + CLEAN.decode().encode("utf-16-be"),
    "utf-16 without bom": lambda: CLEAN.decode().encode("utf-16-le"),
    "blank lines": lambda: b"\n" + after_each_record(b"\n"),
    "trailing spaces": lambda: after_each_record(b" \t"),
    "comments": lambda: b"# from CI\n" + after_each_record(b"\n# note"),
    "no final newline": lambda: CLEAN[:-1],
    "gzip": lambda: gzip.compress(CLEAN),
    "gzip in members": lambda: gzip.compress(CLEAN[:999]) + gzip.compress(CLEAN[999:]) + bytes(9),
    "gzip of utf-16": lambda: gzip.compress(CLEAN.decode().encode("utf-16")),
    "zstd": lambda: zstd(CLEAN),
    "zstd in frames": lambda: zstd(CLEAN[:999]) + zstd(CLEAN[999:]),
}


def convert(sh, data, status=0):
    done = sh.run("pprof2cg", "-", input=data, text=False, status=status)
    return done.stdout, done.stderr.decode()


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(sh, variant):
    assert convert(sh, VARIANTS[variant]()) == (convert(sh, CLEAN)[0], "")


@pytest.mark.parametrize(
    "encode", [bytes, gzip.compress, zstd, lambda data: data.decode().encode("utf-16")]
)
def test_concatenated_runs_add_up_across_many_blocks(sh, encode):
    (sh.folder / "many").write_bytes(encode(CLEAN) * 100)
    profile = sh.report("many")
    assert (profile["ops"], profile["total_ns"], profile["complete"]) == (9500, 68626300, True)


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_a_cut_compressed_file_gives_what_it_holds(sh, compress):
    (sh.folder / "cut").write_bytes(compress(CLEAN * 100)[:-10])
    assert "compressed or UTF-16 data is cut short" in sh.run("pprof2cg", "cut").stderr
    profile = sh.report("cut")
    assert profile["ops"] > 0 and not profile["complete"]


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "it is empty"),
        (gzip.compress(b""), "it is empty"),
        (b"\n\n", "it is not a profile"),
        (b"hello\n", "line 1: it is not a profile"),
        (CLEAN.replace(b"VERSION:2", b"VERSION:3"), "line 2: it is pprof version 3"),
        (CLEAN.replace(b"\n", b"\r"), "carriage returns"),
        (gzip.compress(b"\x0a\x04\x08\x01\x10\x02\x32\x00"), "Google's pprof"),
        (b"\x48\x81\x82\x83\x01\x0a\x04\x08\x01\x10\x02", "Google's pprof"),
        (b"hello\n\x89OPSCOPE", "a file of its own"),
        (b"NYTProf 5 0\n", "Devel::NYTProf"),
        (b"# callgrind format\nversion: 1\n", "a Callgrind file"),
        (b'{"schema": 1}', "JSON"),
        (b"#!/usr/bin/perl\n", "profile it with `opscope run`"),
        (lzma.compress(CLEAN), "xz -dc"),
        (bz2.compress(CLEAN), "bzip2 -dc"),
        (gzip.compress(CLEAN)[:-8] + bytes(8), "damaged gzip data"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "damaged zstd data"),
        (b"\xff\xfeC\x00\x00\xdcC\x00", "damaged UTF-16 data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(sh, data, cause):
    output, message = convert(sh, data, status=1)
    assert output == b""
    assert "standard input: " in message and cause in message


def test_a_missing_file_and_a_folder_are_named(sh):
    assert "gone: No such file" in sh.run("pprof2cg", "gone", status=1).stderr
    assert ".: Is a directory" in sh.run("pprof2cg", ".", status=1).stderr
