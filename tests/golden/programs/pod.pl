# Formats a document with Pod::Text, as many times as the argument says.
use strict;
use warnings;
use Config;
BEGIN { @INC = @Config{qw(archlibexp privlibexp)} }
use Pod::Text;

my $section = join "\n\n", '=head1 A heading',
  'Text in B<bold>, I<italics> and C<code>, with a L<link|perlpod> and an escape: E<gt>.',
  '=over', '=item An item', '    verbatim', '=back', '';

sub by_length { return length $a <=> length $b || $a cmp $b }
sub refuse    { die "refused\n" }

for ( 1 .. $ARGV[0] ) {
    my $parser = Pod::Text->new;
    $parser->output_string( \my $text );
    $parser->parse_string_document( $section x 10 );
    my @words = sort by_length split ' ', $text;
    eval { refuse() } or print "@words[-2, -1]\n";
}
