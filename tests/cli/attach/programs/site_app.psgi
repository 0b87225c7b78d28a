sub render { my $sum = 0; $sum += $_ * $_ for 1 .. 100_000; $sum }
sub { [ 200, [], [ render() ] ] };
