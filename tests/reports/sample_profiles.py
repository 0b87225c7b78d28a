"""Profiles for the tests of the exports and of the HTML report."""

import pytest

SHOP = """\
package Price;
use overload '+' => sub { $_[0]{cents} + $_[1] };
package main;
sub fib { my $n = shift; $n < 2 ? $n : fib($n - 1) + fib($n - 2) }
sub total {
    my ($price, $sum) = (bless({ cents => 3 }, 'Price'), 0);
    for (1 .. 5000) {
        $sum = $price + $sum;
    }
    return $sum;
}
sub checkout { select undef, undef, undef, 0.1; total() + fib(10) }
checkout() for 1 .. 2;
"""


def record(sh, mode="timed", form="totals", program=SHOP, name="shop"):
    """Profiles a Perl program."""
    if not (sh.build / "hosts/perl/Devel").exists():
        pytest.skip("the Perl host is not built")
    sh.write("shop.pl", program)
    output = f"{name}.opscope"
    sh.run("opscope", "run", "-q", "-m", mode, "-f", form, "-o", output, "perl", "shop.pl")
    return output


def switch(name, context, file="app.pir", sub=0x10):
    fields = {"ns": name, "file": file, "sub": hex(sub), "ctx": hex(context)}
    return "CS:" + "".join(f"{{x{{{key}:{value}}}x}}" for key, value in fields.items()) + "\n"


def op(name, line, ns):
    return f"OP:{{x{{line:{line}}}x}}{{x{{time:{ns}}}x}}{{x{{op:{name}}}x}}\n"


def calls(sh, callees, name="calls.pprof"):
    """Writes pprof text in which `top` calls each `(name, file, ns)`, and spends 1 µs on each."""
    top = switch("top", 0x10)
    text = "CLI: vm app.pir\nVERSION:2\n"
    subs = {}
    for index, (callee, file, ns) in enumerate(callees):
        text += top + op("invokecc", 1, 1000)
        sub = subs.setdefault((callee, file), 0x100 + index)
        text += switch(callee, 0x100 + index, file, sub) + op("returncc", 2, ns)
    text += "END_OF_RUNLOOP:1\n"
    (sh.folder / name).write_bytes(text.encode(errors="surrogateescape"))
    return name
