# Ordinary code: first() runs a library written in Perl, second() counts words with regexes.
use strict;
use warnings;
use Data::Dumper;
use Compare;

my $tree = [ map { { id => $_, name => "item $_", tags => [ 'a', $_ / 2 ] } } 1 .. 200 ];
my @log  = map { "GET /page/" . $_ * 7919 % 503 . " took $_ ms for user" . $_ % 37 } 1 .. 3000;

sub first {
    local $Data::Dumper::Useperl = 1;
    return Dumper($tree);
}

sub second {
    my %seen;
    for my $line (@log) { $seen{ lc $_ }++ for $line =~ /(\w+)/g }
    return join ',', sort keys %seen;
}

compare(\&first, \&second);
