"""The same surroundings for the programs that the tests start, on every machine."""

import os
import resource
import signal

# All other variables are dropped. These say where the build's libraries, the temporary files and
# the sanitizers' settings are.
INHERITED = """
    BOOST_ROOT CPATH LD_LIBRARY_PATH LIBRARY_PATH PKG_CONFIG_PATH
    OPSCOPE_BUILD TMPDIR UBSAN_OPTIONS
""".split()

STACK_BYTES = 8 << 20


def environment(users, home):
    """`home` is an empty folder, so no program finds the user's own settings or packages."""
    return {
        **{name: users[name] for name in INHERITED if name in users},
        # OPSCOPE_TEST_PERL is the folder of another perl than the system's.
        # The rest of the user's PATH is for what the system lacks, such as Parrot.
        "PATH": ":".join(
            [*filter(None, [users.get("OPSCOPE_TEST_PERL")]), "/usr/bin", users["PATH"]]
        ),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "CCACHE_DISABLE": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        # Otherwise a program runs other ops once an earlier test has cached its modules.
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def reset_process():
    """Resets what a child inherits besides variables."""
    os.umask(0o022)

    # nohup ignores the first, and a shell starts a background job with the next two ignored.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])

    # A core file would be one more file in a test's folder.
    set_soft_limit(resource.RLIMIT_CORE, 0)
    set_soft_limit(resource.RLIMIT_STACK, STACK_BYTES)


def set_soft_limit(kind, wanted):
    _, hard = resource.getrlimit(kind)
    soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(kind, (soft, hard))
