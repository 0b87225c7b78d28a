"""`opscope top`, in a real pseudo-terminal that an emulator reads, and into a pipe."""

import fcntl
import os
import select
import signal
import struct
import termios

import pyte
import pytest


class Top:
    def __init__(self, live, target):
        self.live = live
        self.ours, self.its = os.openpty()
        self.screen = pyte.Screen(100, 30)
        self.stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.resize(100, 30)
        self.settings = termios.tcgetattr(self.its)
        self.process = live.start(
            *("opscope", "top", target.pid),
            env={"TERM": "linux", "LC_ALL": "C.UTF-8"},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.its),
        )

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.its, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def rows(self):
        while select.select([self.ours], [], [], 0.02)[0]:
            data = os.read(self.ours, 65536)
            self.written += data
            self.stream.feed(data)
        return self.screen.display

    def shows(self, *texts, without="\0"):
        def look():
            text = "\n".join(self.rows())
            return all(each in text for each in texts) and without not in text and text

        return self.live.eventually(look)

    def press(self, key):
        os.write(self.ours, key.encode())

    def check_restored(self):
        assert self.process.wait(60) == 0
        self.rows()
        assert termios.tcgetattr(self.its) == self.settings
        assert not self.screen.cursor.hidden


def test_keys_switch_and_sort_the_tables_of_work_and_waits(live):
    top = Top(live, live.program("python", "busy"))
    top.resize(100, 60)
    work, waits = top.shows("Work", "Waiting", "größe", "lock.acquire").split("Waiting")
    assert "größe" in work and "lock.acquire" in waits and "lock.acquire" not in work

    top.press("l")
    top.shows("total += i * i")
    top.press("n")
    top.shows("zlib.compress", without="größe")
    top.press("w")
    top.shows("show waits", without="Waiting")
    top.press("fss")
    text = top.shows("sort: name", "größe", " key", "zlib.compress")
    assert text.index(" größe") < text.index(" key") < text.index(" zlib.compress")
    top.press("q")
    top.check_restored()


def test_the_table_follows_the_size_of_the_terminal(live):
    top = Top(live, live.program("perl", "busy"))
    top.shows("main::größe")
    for columns, rows in [(40, 8), (3, 1), (120, 40)]:
        top.resize(columns, rows)
        live.eventually(lambda: top.rows()[-1].startswith("q "))
    top.shows("main::größe", "Waiting")


@pytest.mark.parametrize("ending", ["\x03", "\x1c", signal.SIGTERM, signal.SIGHUP, None])
def test_the_terminal_is_restored_however_it_ends(live, ending):
    target = live.program("perl", "busy")
    top = Top(live, target)
    top.shows("main::größe")
    assert termios.tcgetattr(top.its) != top.settings
    if ending is None:
        target.kill()
    else:
        (top.press if isinstance(ending, str) else top.process.send_signal)(ending)
    top.check_restored()


@pytest.mark.parametrize("under", [None, "--paused"])
def test_a_pipe_gets_plain_snapshots(live, under):
    target = live.program("perl", "busy", under=under)
    text = live.sh.run("opscope", "top", "--by", "line", "--duration", 2, target.pid).stdout
    assert text.count("): the last ") >= 2 and "$total += $_ * $_" in text
    assert "\x1b" not in text


def test_it_ends_when_its_reader_does(live):
    target = live.program("perl", "busy")
    assert "the last" in live.sh.run("sh", "-c", f"opscope top {target.pid} | head -1").stdout
