#!/usr/bin/env perl
# Finds the largest family of anagrams among made-up words. One line does far more work than it
# needs to, and the profile shows which.
use strict;
use warnings;

sub make_words {
    my ($count) = @_;
    my @letters = split //, 'aeinorst';
    my $seed    = 1;
    my @words;
    for ( 1 .. $count ) {
        my $word = q{};
        for ( 1 .. 6 ) {
            $seed = $seed * 16_807 % 2_147_483_647;
            $word .= $letters[ $seed % @letters ];
        }
        push @words, $word;
    }
    return @words;
}

sub signature {
    my ($word) = @_;
    return join q{}, sort split //, $word;
}

sub by_signature {
    return signature($a) cmp signature($b);
}

sub largest_family {
    my @words = @_;
    my ( $largest, $family ) = ( [], [] );
    for my $word ( sort by_signature @words ) {
        $family = [] if @{$family} && signature($word) ne signature( $family->[0] );
        push @{$family}, $word;
        $largest = $family if @{$family} > @{$largest};
    }
    return @{$largest};
}

my @family = largest_family( make_words( shift // 8000 ) );
printf "%d anagrams of %s\n", scalar @family, $family[0];
