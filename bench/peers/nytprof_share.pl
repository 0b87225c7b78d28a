#!/usr/bin/perl
# Prints the share that the NYTProf profile in the current folder gives to `first`, beside `second`.
use strict;
use warnings;
use Devel::NYTProf::Data;

my $profile = Devel::NYTProf::Data->new({ filename => 'nytprof.out', quiet => 1 });
my ($first, $second) = map { $profile->subinfo_of("main::$_")->incl_time } qw(first second);
printf "%.1f\n", 100 * $first / ($first + $second);
