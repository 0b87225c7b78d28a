# first() runs very many small ops, second() a few large ones.
use Compare;
my @data = map { ($_ * 7919) % 10007 } 1 .. 10000;
sub first { my $s = 0; for my $i (1 .. 200000) { $s += $i; $s ^= 5; $s -= 3 } $s }
sub second { my @r; @r = sort { $a <=> $b } @data for 1 .. 14; 0 }
compare(\&first, \&second);
