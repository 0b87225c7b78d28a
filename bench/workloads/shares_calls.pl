# cheap() makes very many small method calls, heavy() runs one loop with no call in it.
# Unprofiled, it prints the true share of cheap with all that it calls.
use strict;
use warnings;
use Time::HiRes qw(clock);

sub Counter::value { return $_[0]{n} }
sub Counter::bump { my ($self, $by) = @_; return $self->{n} = $self->value + $by }

sub cheap {
    my $counter = bless { n => 0 }, 'Counter';
    $counter->bump($_) for 1 .. 25_000;
    return;
}

sub heavy {
    my $x = 1.5;
    $x = sqrt($x * $x + $_) for 1 .. 120_000;
    return;
}

my ($c, $h);
for (1 .. $ARGV[0] // 40) {
    my $t = clock; cheap(); my $u = clock; heavy();
    $c += $u - $t; $h += clock - $u;
}
printf "%.1f\n", 100 * $c / ($c + $h);
