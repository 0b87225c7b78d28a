"""The stack reader gives what Perl's own B module says, whichever memory it is given."""

import pytest

# The child compiles its subs after the fork, so a read of the parent's own memory would find
# neither its contexts nor its code.
PROGRAM = r"""
    use B; use DynaLoader; use POSIX;
    my $library = DynaLoader::dl_load_file($ARGV[0]) or die DynaLoader::dl_error();
    DynaLoader::dl_install_xsub("main::stack", DynaLoader::dl_find_symbol($library, "stack"));
    $| = 1;

    sub ops { my $code = B::svref_2object(\&{$_[0]}); "${$code->ROOT} ${$code->START}\n" }

    my $child = fork;
    if (!$child) {
        eval q{
            sub inner {
                print map(ops($_), qw(inner compare outer)), "${+B::main_root} ${+B::main_start}\n";
                print "\n", stack(0), "\n";
                kill STOP => $$;
            }
            sub compare { eval { inner() } }
            sub outer { my @sorted = sort compare 1, 2 }
            1
        } or die $@;
        outer();
    }
    waitpid $child, WUNTRACED;
    print stack($child);
    kill KILL => $child;
    waitpid $child, 0;
"""


def test_a_stack_reads_the_same_from_another_process(sh):
    probe = sh.build / "tests/hosts/perl_stack_probe.so"
    if not probe.exists():
        pytest.skip("the Perl host or its test program is not built")
    done = sh.run("perl", sh.write("t.pl", PROGRAM), probe)
    expected, from_within, from_outside = map(str.splitlines, done.stdout.split("\n\n"))
    assert len(set(expected)) == 4
    assert from_within == from_outside == expected
