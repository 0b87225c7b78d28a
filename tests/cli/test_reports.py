"""opscope report, annotate and diff, as a user runs them."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import time

import pytest

SUBCOMMANDS = ["report", "annotate", "diff"]


def record(kind, **fields):
    return kind + ":" + "".join(f"{{x{{{key}:{value}}}x}}" for key, value in fields.items()) + "\n"


def trace(adds=98, name="work"):
    """pprof text in which `top` calls `name` from line 5, and each op takes a microsecond."""
    top = record("CS", ns="top", file="app.pir", sub="0x20", ctx="0x20")
    return (
        "CLI: vm app.pir\nVERSION:2\n"
        + record("CS", ns="main", file="no_file", sub="0x1", ctx="0x1")
        + record("OP", line=0, time=0, op="noop")
        + top
        + record("OP", line=5, time=1000, op="call")
        + record("CS", ns=name, file="app.pir", sub="0x30", ctx="0x30")
        + record("OP", line=2, time=1000, op="add") * adds
        + top
        + record("OP", line=6, time=1000, op="end")
        + "END_OF_RUNLOOP:1\n"
    )


def read_to_end(master):
    output = b""
    with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
        while chunk := os.read(master, 4096):
            output += chunk
    os.close(master)
    return output.decode()


def on_terminal(sh, *arguments, columns=80, **env):
    """What opscope prints on a terminal of that width."""
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    env = {"PATH": sh.env["PATH"], "TERM": "xterm", **env}
    with subprocess.Popen(["opscope", *arguments], stdout=slave, cwd=sh.folder, env=env):
        os.close(slave)
        return read_to_end(master)


def test_help_gives_an_example_of_every_subcommand(sh):
    overview = sh.run("opscope", "--help").stdout
    listed = re.findall(r"(?m)^  (\w+)  ", overview)
    assert set(SUBCOMMANDS) <= set(listed)
    for name in listed:
        examples = sh.run("opscope", name, "--help").stdout.partition("Examples:")[2]
        assert f"opscope {name} " in examples
    assert re.fullmatch(r"opscope \d+\.\d+\.\d+\n", sh.run("opscope", "--version").stdout)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "Usage"),
        (["repot"], "unknown command 'repot'"),
        (["report", "--js"], "--js"),
        (["report", "--by", "colour"], "function, line"),
        (["report", "--limit", "many"], "whole number"),
        (["report", "--focus", "("], "regular expression"),
        (["report", "--by", "line", "--function", "f"], "--focus"),
        (["diff", "one"], "two profiles"),
        (["diff", "--fail-above", "nan", "a", "b"], "percentage"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(sh, arguments, cause):
    done = sh.run("opscope", *arguments, status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_the_last_of_a_repeated_option_counts(sh):
    sh.write("a.pprof", trace())
    repeated = sh.run("opscope", "report", "--by", "colour", "--raw", "--by", "op", "--raw")
    assert repeated.stdout == sh.run("opscope", "report", "--by", "op").stdout


def test_help_lists_the_choices_even_beside_a_bad_one(sh):
    assert "one of function, line" in sh.run("opscope", "report", "--by", "x", "--help").stdout


def test_bad_input_exits_with_1_and_names_the_cause(sh):
    assert "opscope run" in sh.run("opscope", "report", status=1).stderr
    assert "absent.pprof" in sh.run("opscope", "report", "absent.pprof", status=1).stderr
    sh.write("a.pprof", trace())
    assert "try work" in sh.run("opscope", "annotate", "--function", "ork", status=1).stderr


def test_a_report_that_cannot_be_written_fails(sh):
    sh.write("a.pprof", trace())
    assert "No space" in sh.run("sh", "-c", "opscope report > /dev/full", status=1).stderr


def test_json_is_whole_whatever_the_view(sh):
    sh.write("a.pprof", trace())
    report = sh.report("--by", "op", "--limit", "1", "--focus", "nothing")
    names = [function["name"] for function in report["functions"]]
    top, work = names.index("top"), names.index("work")
    assert (report["schema"], report["total_ns"], report["ops"]) == (1, 100_000, 100)
    assert report["samples"] is None
    assert report["functions"][top]["inclusive_ns"] == 100_000
    assert (
        dict(caller=top, callee=work, file="app.pir", line=5, count=1, inclusive_ns=98_000)
        in report["calls"]
    )
    unmeasured = dict.fromkeys(["cpu_ns", "wait_ns", "gc_ns"])
    line = dict(file="app.pir", line=2, hits=98, ops=98, self_ns=98_000, **unmeasured)
    assert line in report["lines"]
    assert dict(name="add", count=98, self_ns=98_000, **unmeasured) in report["opcodes"]
    assert sum(site["count"] for site in report["sites"]) == 100


def test_json_keeps_odd_names_as_text(sh):
    (sh.folder / "a.pprof").write_bytes(trace(name='"\x1b[2J\xff').encode("latin-1"))
    assert '"\x1b[2J\\xff' in [function["name"] for function in sh.report()["functions"]]


def test_the_default_profile_is_the_newest_with_its_children(sh):
    files = ["opscope.out.1", "opscope.out.12", "opscope.out.12.13", "opscope.out.12.14", "notes"]
    for age, name in enumerate(files):
        os.utime(sh.write(name, trace() if "." in name else "to do"), (age, age))
    assert sh.report()["ops"] == 300
    sh.write("any-name", trace(adds=5))
    assert sh.report()["ops"] == 7


def test_colour_and_clipping_are_only_for_terminals(sh):
    name = "long" * 40
    sh.write("a.pprof", trace(name=name))
    piped = sh.run("opscope", "report").stdout
    assert name in piped and "\x1b" not in piped
    assert "\x1b[31m98.0%" in on_terminal(sh, "report")
    plain = on_terminal(sh, "report", columns=64, NO_COLOR="1")
    assert "\x1b" not in plain
    assert max(len(line) for line in plain.splitlines()) == 64


@pytest.mark.parametrize(
    "channel, shown",
    [(pty.openpty, r"(\r\x1b\[Kreading standard input: [48] MB)+\r\x1b\[K"), (os.pipe, "")],
    ids=["terminal", "pipe"],
)
def test_a_long_read_shows_progress_only_on_a_terminal_and_wipes_it(sh, channel, shown):
    ours, theirs = channel()
    half = trace(adds=110_000).encode()  # 4.8 MB: more than a pipe holds, and than one step.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(["opscope", "report", "-"], env=sh.env, **pipes) as process:
        os.close(theirs)
        process.stdin.write(half)
        time.sleep(0.4)  # A shorter read shows nothing.
        assert b"220,004 ops" in process.communicate(half)[0]
    assert re.fullmatch(shown, read_to_end(ours))


def test_annotate_says_when_source_comes_from_disk(sh):
    sh.write("a.pprof", trace())
    sh.write("app.pir", ".sub work\n  add x, y\n.end\n")
    listing = sh.run("opscope", "annotate", "--file", sh.folder / "app.pir").stdout
    assert "shown as they are now" in listing
    assert re.search(r"98\.0% +98\.0 µs +98 +2 +█ +add x, y", listing)


def test_the_gate_fails_only_above_its_limit(sh):
    for adds in (98, 100, 101):
        sh.write(f"{adds}.pprof", trace(adds))
    gate = ["opscope", "diff", "--metric", "ops", "--fail-above", "2", "98.pprof"]
    assert "Gate passed" in sh.run(*gate, "100.pprof").stdout
    failed = sh.run(*gate, "101.pprof", status=1)
    assert "+3.00%" in failed.stderr
    assert re.search(r"\+3 .* work ", failed.stdout)
