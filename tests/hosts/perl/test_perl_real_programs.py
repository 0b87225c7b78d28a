"""Real programs give the same output under the profiler, and the counts that others find."""

import collections
import re

import pytest

NYTPROF_CALLS = r"""
my $subs = Devel::NYTProf::Data->new({quiet => 1})->subname_subinfo_map;
for my $name (keys %$subs) {
    print "$name ", $subs->{$name}->calls, "\n" if !$subs->{$name}->is_xsub;
}
"""

pytestmark = pytest.mark.usefixtures("perl")


SECTION = """=head1 A heading

Text in B<bold>, I<italics> and C<code>, with a L<link|perlpod> and an escape: E<gt>.

=over

=item An item

    verbatim

=back

"""


def pod2text(sh):
    """A script that formats a document, with only the modules that come with Perl."""
    sh.write("a.pod", SECTION * 100)
    program = """use Config; BEGIN { @INC = @Config{qw(archlibexp privlibexp)} }
        use Pod::Text; Pod::Text->filter('a.pod');"""
    return sh.write("pod2text.pl", program)


def test_call_counts_agree_with_nytprof(sh):
    script = pod2text(sh)
    plain = sh.run("perl", script).stdout
    assert sh.run("opscope", "run", "-m", "count", "-o", "p", script).stdout == plain
    sh.run("perl", "-d:NYTProf", script)
    listing = sh.run("perl", "-MDevel::NYTProf::Data", "-e", NYTPROF_CALLS).stdout

    # NYTProf loads modules of its own and renames BEGIN blocks and anonymous subs.
    def comparable(name):
        return name.startswith("Pod::") and not re.search("BEGIN|__ANON__|CORE:", name)

    rows = (line.rsplit(" ", 1) for line in listing.splitlines())
    theirs = {name: int(calls) for name, calls in rows if comparable(name) and int(calls)}
    ours = {
        each["name"]: each["calls"]
        for each in sh.report("p")["functions"]
        if comparable(each["name"])
    }
    assert theirs["Pod::Text::cmd_head1"] == 100
    assert ours == theirs


def test_counts_repeat_and_every_format_agrees(sh):
    def counts(*flags):
        seeds = {"PERL_HASH_SEED": "1", "PERL_PERTURB_KEYS": "0"}
        sh.run("opscope", "run", "-o", "p", *flags, pod2text(sh), env=seeds)
        report = sh.report("p")
        size = (sh.folder / "p").stat().st_size
        return {each["name"]: each["count"] for each in report["opcodes"]}, size / report["ops"]

    expected, _ = counts("-m", "count")
    for flags in [("-m", "count"), ("-m", "mixed"), ("-m", "timed"), ("-f", "pprof")]:
        assert counts(*flags)[0] == expected
    traced, bytes_per_op = counts("-f", "trace", "--no-sources")
    assert traced == expected
    assert bytes_per_op < 6  # Definitions weigh on so short a run.


def test_exiftool_goes_through_pprof2cg_to_callgrind_annotate(sh):
    sh.write("a.xmp", '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta/>')
    command = ("exiftool", "-FileType", "a.xmp")
    done = sh.run("opscope", "run", *command, env={"PARROT_PROFILING_FILENAME": "app.pprof"})
    assert done.stdout == sh.run(*command).stdout
    assert "\nPROFILING RUNCORE: wrote profile to " in done.stderr
    sh.run("pprof2cg", "app.pprof")
    annotated = sh.run("callgrind_annotate", "--auto=no", "app.out")
    assert "Image::ExifTool::" in annotated.stdout
    total = re.search(r"([\d,]+) \(100.0%\).*PROGRAM TOTALS", annotated.stdout)[1]
    assert int(total.replace(",", "")) == sh.report("app.pprof")["total_ns"]


def test_a_stream_shared_with_the_programs_output_converts(sh):
    sh.write("t.pl", '$| = 1; sub f { print "line $_[0]\\n" } f($_) for 1 .. 3000;')
    pipeline = "opscope run t.pl | pprof2cg -o t.out -"
    done = sh.run("sh", "-c", pipeline, env={"PARROT_PROFILING_FILENAME": "stdout"})
    assert re.search("skipped 3,?000 lines", done.stderr)
    assert "calls=3000 " in (sh.folder / "t.out").read_text()


def test_a_trace_converts_to_the_text_that_the_run_would_have_written(sh):
    env = {"PARROT_PROFILING_CANONICAL_OUTPUT": "1", "PARROT_PROFILING_ANNOTATIONS": "1"}
    program = sh.root / "tests/hosts/perl/cases/die_unwind.pl"
    sh.run("opscope", "run", "-f", "pprof", "-o", "direct", program, env=env)
    sh.run("opscope", "run", "-f", "trace", "-o", "trace", program, env=env)
    sh.run("opscope", "convert", "-t", "pprof", "-o", "converted", "trace")
    assert (sh.folder / "converted").read_text() == (sh.folder / "direct").read_text()


def test_loaded_directly_it_behaves_as_parrots_runcore(sh):
    def direct(status=0, **env):
        env["PERL5LIB"] = str(sh.build / "hosts/perl")
        return sh.run("perl", "-MDevel::Opscope", "-e", "print $$", env=env, status=status)

    assert (sh.folder / f"parrot.pprof.{direct().stdout}").read_text().startswith("CLI: perl ")
    assert direct(PARROT_PROFILING_FILENAME="StdErr").stderr.startswith("CLI: perl ")
    assert direct(PARROT_PROFILING_OUTPUT="none").stderr == ""
    for env in ({"PARROT_PROFILING_OUTPUT": "xml"}, {"PARROT_PROFILING_FILENAME": "no/xml"}):
        refused = direct(status=1, **env)
        assert refused.stdout == ""
        assert "xml" in refused.stderr
    assert len(list(sh.folder.iterdir())) == 1


def test_a_one_liner_keeps_its_source(sh):
    sh.run("opscope", "run", "-m", "count", "-o", "p", "perl", "-e", "$a = 1;", "-e", "$b = 2;")
    assert re.search(r"\$a = 1;\n.* 2 .*\$b = 2;", sh.run("opscope", "annotate", "p").stdout)


def test_pairs_are_the_neighbours_in_the_stream(sh):
    program = "for my $i (1 .. 30) { if ($i % 3) { $a++ } else { $b = $i } $c = $a || $b }"
    sh.run("opscope", "run", "-m", "count", "-o", "p", "perl", "-e", program)
    stream = sh.run("opscope", "run", "-f", "pprof", "-o", "stdout", "perl", "-e", program).stdout
    ops = re.findall(r"op:(\w+)", stream)[1:-1]
    pairs = {(each["first"], each["second"]): each["count"] for each in sh.report("p")["pairs"]}
    assert pairs == collections.Counter(zip(ops, ops[1:]))


def test_a_scripts_own_flags_are_not_taken_for_taint_mode(sh):
    sh.write("t.pl", "1")
    sh.run("opscope", "run", "-o", "p", "perl", "t.pl", "-ext", "-T")
    assert sh.report("p")["command"] == "perl t.pl -ext -T"
