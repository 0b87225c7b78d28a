# Loops and calls a small sub, at the call depth given: about 7 million ops.
sub leaf { $_[0] + 1 }

sub work {
    my $depth = shift;
    return work( $depth - 1 ) if $depth > 1;
    my $sum = 0;
    $sum = leaf($sum) * 3 % 1000 + $_ for 1 .. 400_000;
    return $sum;
}
work( $ARGV[0] // 1 );
