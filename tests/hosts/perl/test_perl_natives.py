"""XS subs: their names, calls and callbacks."""

import pytest

NYTPROF_XS_CALLS = r"""
my $subs = Devel::NYTProf::Data->new({quiet => 1})->subname_subinfo_map;
$_->is_xsub && !$_->is_opcode && $_->calls and print $_->subname, " ", $_->calls, "\n"
    for values %$subs;
"""


def test_calls_agree_with_nytprofs(sh, perl):
    source = """use Pod::Text; use Data::Dumper; use Storable 'dclone';
        use List::Util qw(first sum); use Encode; use Digest::SHA 'sha1_hex';
        my $parser = Pod::Text->new; $parser->output_string(\\my $text);
        $parser->parse_file($INC{'Pod/Text.pm'} =~ s/Text/Usage/r);
        sha1_hex(encode('UTF-8', Dumper(dclone([first { sum(1, length) > 5 } split]))))
            for split /\\n/, $text;"""
    ours = perl(source, "-m", "mixed").native_calls
    sh.run("perl", "-d:NYTProf", "t.pl")
    listing = sh.run("perl", "-MDevel::NYTProf::Data", "-e", NYTPROF_XS_CALLS).stdout
    theirs = {name: int(calls) for name, calls in map(str.split, listing.splitlines())}
    # NYTProf loads some modules itself, before it starts to count.
    busy = {name: calls for name, calls in theirs.items() if calls > 50}
    del busy["Encode::utf8::encode"]  # Only another XS sub calls it.
    assert len(busy) >= 7 and {name: ours.get(name) for name in busy} == busy


@pytest.mark.parametrize("mode", ["mixed", "timed", "calls"])
def test_every_way_to_call_an_xs_sub_counts(perl, mode):
    names = "floor ceil fmod ldexp frexp modf".split()
    profile = perl(
        f"""use POSIX ();
        sub jump {{ goto &POSIX::floor }}
        for (1 .. 100) {{
            for my $name (qw({" ".join(names)})) {{
                my @arguments = $name =~ /fmod|ldexp/ ? (1, 2) : 1;
                (\\&{{"POSIX::$name"}})->(@arguments);
                &{{"POSIX::$name"}}(@arguments);
            }}
            jump(1);
            eval {{ POSIX::floor() }};
        }}""",
        "-m",
        mode,
    )
    expected = {f"POSIX::{name}": 200 for name in names} | {"POSIX::floor": 400}
    assert profile.native_calls.items() >= expected.items()


@pytest.mark.parametrize("mode", ["count", "calls"])
def test_a_callback_lies_beneath_its_xs_sub(sh, perl, mode):
    perl(
        "use List::Util 'first'; sub test { 0 } sub find { first { test() } 1 .. 9 } find()",
        "-m",
        mode,
    )
    stacks = sh.run("opscope", "convert", "-t", "folded", "-o", "-", "p").stdout
    assert "main::find;List::Util::first [native];main::__ANON__" in stacks
    assert "main::find;main::__ANON__" not in stacks
