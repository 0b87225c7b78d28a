use utf8;
use Digest::SHA qw(sha512_hex);
$| = 1;
my $data = 'x' x 500_000;
sub squeeze { return sha512_hex($data) . '' }

sub größe {
    return größe($_[0] - 1) + 1 if $_[0];
    my $total = 0;
    $total += $_ * $_ for 1 .. 20_000;
}
sub key { my $sum = 0; $sum += $_ for 1 .. 20; $sum }
sub rest { select undef, undef, undef, 0.002 }

sub work {
    while (1) {
        squeeze();
        größe(3);
        my @sorted = sort { key($a) <=> key($b) } 1 .. 500;
        eval 'my $x; $x++ for 1 .. 5000';
        rest();
    }
}
print "ready\n";
work();
