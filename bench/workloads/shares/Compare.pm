# Calls two subs in turn for $ARGV[0] seconds of CPU time, and prints the first one's share.
use strict;
use warnings;
use Time::HiRes qw(clock);

sub compare {
    my ($first, $second) = @_;
    my ($in_first, $in_both) = (0, 0);
    while ($in_both < ($ARGV[0] // 1)) {
        my $start = clock;
        $first->();
        $in_first += clock - $start;
        $second->();
        $in_both += clock - $start;
    }
    printf "%.2f\n", 100 * $in_first / $in_both;
}

1;
