# Ordinary code: cheap() runs a library written in Perl, heavy() counts words with regexes.
# Unprofiled, it prints the true share of cheap with all that it calls.
use strict;
use warnings;
use Data::Dumper;
use Time::HiRes qw(clock);

my $tree = [ map { { id => $_, name => "item $_", tags => [ 'a', $_ / 2 ] } } 1 .. 200 ];
my @log  = map { "GET /page/" . $_ * 7919 % 503 . " took $_ ms for user" . $_ % 37 } 1 .. 3000;

sub cheap {
    local $Data::Dumper::Useperl = 1;
    return Dumper($tree);
}

sub heavy {
    my %seen;
    for my $line (@log) { $seen{ lc $_ }++ for $line =~ /(\w+)/g }
    return join ',', sort keys %seen;
}

my ($c, $h);
for (1 .. $ARGV[0] // 40) {
    my $t = clock; cheap(); my $u = clock; heavy();
    $c += $u - $t; $h += clock - $u;
}
printf "%.1f\n", 100 * $c / ($c + $h);
