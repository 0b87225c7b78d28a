# first() makes very many small method calls, second() runs one loop with no call in it.
use strict;
use warnings;
use Compare;

sub Counter::value { return $_[0]{n} }
sub Counter::bump { my ($self, $by) = @_; return $self->{n} = $self->value + $by }

sub first {
    my $counter = bless { n => 0 }, 'Counter';
    $counter->bump($_) for 1 .. 25_000;
    return;
}

sub second {
    my $x = 1.5;
    $x = sqrt($x * $x + $_) for 1 .. 120_000;
    return;
}

compare(\&first, \&second);
