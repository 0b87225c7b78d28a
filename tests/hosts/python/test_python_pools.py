"""Programs with many workers or threads keep their descriptors, and pass the CI gate."""

import pytest

POOL = """
    import multiprocessing, sys
    def crunch(n): return n
    if __name__ == "__main__":
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            print(sum(pool.map(crunch, range(12), 1)))
"""
METHODS = ["fork", "spawn", "forkserver"]


@pytest.mark.parametrize("method", METHODS)
def test_a_pool_passes_the_gate_against_itself_quietly(python, sh, method):
    profile = python.profile(python.script(POOL), method)
    assert (profile.process.stderr, profile.calls("crunch")) == ("", 12)
    assert sh.run("opscope", "diff", "--fail-above", "0", "out", "out").stderr == ""


@pytest.mark.parametrize("method", METHODS)
def test_appending_a_pools_run_leaves_one_file(python, sh, method):
    profile = python.profile(python.script(POOL), method, flags=["--append"])
    assert [file.name for file in python.files()] == ["out"]
    assert (profile.process.stderr, profile.calls("crunch"), profile["complete"]) == ("", 12, True)


def test_pprof_text_takes_no_descriptor_for_each_thread(python):
    program = python.script(
        """
        import resource, threading
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        def wait(): stop.wait()
        stop = threading.Event()
        for _ in range(100):
            threading.Thread(target=wait).start()
        try:
            files = [open("/dev/null") for _ in range(40)]
        finally:
            stop.set()
        """
    )
    profile = python.profile(program, mode="timed", flags=["-f", "pprof"])
    waits = [each for each in profile.functions("wait") if each["file"] == str(program)]
    assert (waits[0]["calls"], profile["complete"]) == (100, True)
