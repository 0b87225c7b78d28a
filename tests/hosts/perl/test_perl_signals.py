"""Handlers that Perl runs at once, and not between two ops, never find us half-way."""

from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def signal_in_fork(sh):
    sh.run("gcc", "-shared", "-fPIC", CASES / "signal_in_fork.c", "-o", "signal.so")
    sh.env.update(sh.preloading(sh.folder / "signal.so"))


@pytest.mark.parametrize("dies", [0, 1], ids=["returns", "dies"])
@pytest.mark.parametrize("how", ["sigaction", "siginfo", "environment"])
def test_each_signal_is_handled_and_counted_once(sh, perl, way, how, dies):
    if how == "environment":
        sh.env["PERL_SIGNALS"] = "unsafe"
    run = perl("interrupted.pl", *way, arguments=[how, dies])
    assert (run.stdout, run["complete"]) == ("100\n", True)
    if "sample" not in way:
        assert run.calls("main::on_alarm") == 100


def test_a_signal_during_a_fork_is_handled_by_the_parent_alone(perl, signal_in_fork, way):
    program = """
        use POSIX ();
        sub handler { syswrite STDOUT, "handled\\n" }
        POSIX::sigaction(POSIX::SIGUSR1, POSIX::SigAction->new(\\&handler));
        system 'true';
    """
    assert perl(program, *way).stdout == "handled\n"


def test_a_handler_runs_with_its_mask_and_may_be_for_one_signal_only(sh, perl, signal_in_fork):
    program = """
        use POSIX;
        sub show_mask {
            sigprocmask(SIG_BLOCK, POSIX::SigSet->new, my $now = POSIX::SigSet->new);
            syswrite STDOUT, join('', map { $now->ismember($_) } SIGUSR1, SIGUSR2, SIGHUP) . "\\n";
        }
        my $mask = POSIX::SigSet->new(SIGUSR2);
        sigaction(SIGUSR1, POSIX::SigAction->new(\\&show_mask, $mask, SA_RESETHAND));
        system 'true';
        show_mask();
    """
    assert perl(program).stdout == sh.run("perl", "t.pl").stdout == "110\n000\n"
