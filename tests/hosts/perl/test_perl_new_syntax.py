"""What newer Perls have: `class`, `defer`, and an `eval` from C that has an op of its own."""

import pytest


@pytest.fixture
def since(sh):
    def skip_before(minor):
        if float(sh.run("perl", "-e", "print $]").stdout) < 5 + minor / 1000:
            pytest.skip(f"it takes Perl 5.{minor}")

    return skip_before


def test_the_parts_of_a_class_are_named(perl, since):
    since(38)
    profile = perl(
        """use v5.38; use experimental 'class';
        class Shape { field $name = lc 'A'; ADJUST { $name .= 'b' } method name { $name } }
        class Square :isa(Shape) {
            field $side :param = 1;
            ADJUST { $side++ }
            ADJUST { (method { $side })->($self) }
        }
        Square->new->name for 1 .. 5;
        """
    )
    parts = sorted(
        (each["name"], each["calls"])
        for each in profile["functions"]
        if each["name"].startswith(("Shape", "Square"))
    )
    of_shape = ["Shape::(fields)", "Shape::ADJUST", "Shape::name"]
    of_square = ["Square::(fields)", "Square::ADJUST", "Square::ADJUST", "Square::__ANON__"]
    assert parts == [(name, 5) for name in of_shape + of_square]


@pytest.mark.parametrize("flags", [("-m", "count"), ("-m", "timed"), ("-f", "trace")])
def test_a_deferred_block_is_no_escape(perl, since, flags):
    since(36)
    profile = perl(
        """use feature qw(defer try); no warnings;
        sub tidy { 1 }
        sub work { defer { tidy() } return 1 }
        for (1 .. 5) { work(); try { defer { tidy() } die } catch ($e) {} finally { tidy() } }
        """,
        *flags,
    )
    assert profile.calls("main::tidy") == 15
    assert [
        site["op"] for site in profile["sites"] if site["escapes"] and site["file"].endswith("t.pl")
    ] == []


def test_an_eval_from_c_has_no_op_that_the_program_lacks(perl):
    """Perl compiles a pattern that has code in it with such an eval."""
    profile = perl("use re 'eval'; my $code = '(?{ $n++ })'; 'a' =~ /a$code$_/ for 1 .. 3;")
    assert "entereval" not in {site["op"] for site in profile["sites"]}
    assert profile.calls("(eval)") == 3
