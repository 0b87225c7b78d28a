"""Cython raises events for its own functions. They are no frames, and disturb none."""

MODULE = """\
# cython: profile=True, linetrace=True, binding=True, language_level=3
cdef long twice(long n):
    return 2 * n
def apply(f, long n):
    cdef long i, total = 0
    for i in range(n):
        total += f(twice(i) // 2)
    return total
def stream(n):
    for i in range(n):
        yield i
def fail():
    raise KeyError
"""

PROGRAM = """
    import atexit, fast
    def back(i):
        return i
    def outer():
        try:
            fast.fail()
        except KeyError:
            pass
        return fast.apply(back, 100), len(list(fast.stream(100)))  # @outer
    def heavy():
        fast.apply(abs, 1_000_000)
    print(*outer())
    heavy()
    atexit.register(fast.apply, abs, 3)  # It runs with no Python frame below it.
"""


def test_traced_cython_functions_belong_to_their_caller(python):
    python.require("Cython")
    python.sh.write("fast.pyx", MODULE)
    python.sh.run(python.installed, "-Im", "cython", "fast.pyx")
    headers = python.run("-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout
    flags = ["-shared", "-fPIC", "-DCYTHON_TRACE=1", "-I", headers.strip()]
    python.sh.run("gcc", *flags, "fast.c", "-o", "fast.so")
    program = python.script(PROGRAM)

    for mode in ["timed", "count", "calls", "sample"]:
        profile = python.profile(program, mode=mode, flags=["--clock", "cpu"])
        assert (profile.process.stdout, profile.process.stderr) == ("4950 100\n", "")
        assert not [each for each in profile["functions"] if each["file"].endswith(".pyx")]
        assert profile.callers("heavy") == {"<module>"}
        if mode != "sample":
            assert [profile.calls(name) for name in ("back", "outer", "heavy")] == [100, 1, 1]
            assert profile.callers("back") == {"outer"}
        if mode != "count":
            assert profile.function("heavy")["self_ns"] > profile["total_ns"] / 4
