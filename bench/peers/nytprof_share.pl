#!/usr/bin/perl
# Prints the share that the NYTProf profile in the current folder gives to cheap, beside heavy.
use strict;
use warnings;
use Devel::NYTProf::Data;

my $profile = Devel::NYTProf::Data->new({ filename => 'nytprof.out', quiet => 1 });
my ($cheap, $heavy) = map { $profile->subinfo_of("main::$_")->incl_time } qw(cheap heavy);
printf "%.1f\n", 100 * $cheap / ($cheap + $heavy);
