"""Code that `#line` moves, and code that shares a line or a body with other code."""

import re

import pytest

BOX = """package Box { use Moose;
    has [qw(width height)] => (is => 'rw', default => 2);
    sub area { 4 } sub edge { 8 }
    around $_ => sub { shift->(@_) } for qw(area edge);
    __PACKAGE__->meta->make_immutable }
    my $box = Box->new;
    Devel::Opscope::start();
    for (1 .. 20) { $box->width; $box->area; $box->edge; $box->edge }"""


def output(sh, *words):
    return sh.run("opscope", *words, "p").stdout


@pytest.mark.parametrize("mode", ["mixed", "calls"])
def test_mooses_wrappers_have_their_own_names_and_its_accessors_their_text(sh, perl, mode):
    profile = perl(BOX, "-m", mode, "--paused")
    wrappers = {
        each["name"].split("_")[-1].split("::")[-1]: each["calls"]
        for each in profile["functions"]
        if each["file"].endswith("Wrapped.pm")
    }
    assert (wrappers["area"], wrappers["edge"]) == (20, 40)
    assert "linearized_isa" not in output(sh, "report", "--limit", "0")
    assert "sub {" in output(sh, "annotate", "--function", "Box::width")


def test_closures_that_take_turns_under_two_names_each_count_their_own_ops(perl):
    profile = perl(
        """use Sub::Util 'set_subname';
        my ($few, $many) = map { my $n = $_;
            set_subname "n$n", sub { my $s; $s += $_ for 1 .. $n } } 2, 9;
        $few->(), $many->() for 1 .. 50;""",
        "-m",
        "count",
    )
    adds = [
        [site["count"] for site in profile.sites(f"main::n{n}") if site["op"] == "add"]
        for n in (2, 9)
    ]
    assert adds == [[100], [450]]


def test_anonymous_subs_on_one_line_stay_apart(perl):
    profile = perl("my @subs = (sub { 1 }, sub { 2 }); $subs[$_]->() for 1, 0, 1, 1;")
    assert sorted(each["calls"] for each in profile.functions("main::__ANON__")) == [1, 3]


def test_an_eval_gives_its_text_to_the_file_that_it_names_unless_another_disagrees(sh, perl):
    sh.write("real.tt", "first\nthe template's own line\n")
    perl(
        r"""eval qq{#line 40 "card.tmpl"\nmy \$card;\n#line 2 "real.tt"\nmy \$real;};
        eval qq{#line 50 "card.tmpl"\nmy \$later;};
        eval qq{#line 1 "both"\nmy \$$_ = 1;} for qw(one other);
        eval qq{my \$before;\n#line 9\nmy \$renumbered = 1;};"""
    )
    lines = dict(
        re.findall(r"(?m)(\S+:\d+)  +(.*)$", output(sh, "report", "--by", "line", "-n", "0"))
    )
    assert (lines["card.tmpl:40"], lines["card.tmpl:50"]) == ("my $card;", "my $later;")
    assert lines["real.tt:2"] == "the template's own line"
    assert lines["both:1"] == "in (eval)"
    assert [text for place, text in lines.items() if place.endswith("):9")] == [
        "my $renumbered = 1;"
    ]


@pytest.mark.parametrize("mode", ["count", "calls"])
def test_a_call_under_a_line_directive_is_in_the_file_that_that_names(sh, perl, mode):
    profile = perl(
        'sub helper {}\nsub render {\n1;\n#line 3 "page.tt"\nhelper() }\nrender();', "-m", mode
    )
    assert ("page.tt", 3) in {(call["file"], call["line"]) for call in profile["calls"]}
    for function in ("helper", "render"):
        assert re.search(r"main::\w+ +page.tt:3\n", output(sh, "report", "--function", function))
    assert re.search(r"helper\(\) }\n.*→ main::helper", output(sh, "annotate", "--file", "page.tt"))
    callgrind = output(sh, "convert", "-t", "callgrind", "-o", "-")
    template = re.search(r"=\((\d+)\) page.tt\n", callgrind)[1]
    call = r"cfi=.*\ncfn=.*\ncalls=1 .*\n(0x\S+ )?3 "
    assert re.search(rf"fi=\({template}\).*\n(\d.*\n)*{call}", callgrind)
