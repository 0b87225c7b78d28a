$| = 1;
sub step { 1 }
sub handle { step() for 1 .. $_[0] }

sub serve {
    while (1) {
        my $line = <STDIN>;  # @read
        last unless $line;
        if ($line =~ /fork/) {
            fork or do { handle(70); exit };
            wait;
        }
        elsif ($line =~ /exec/) { exec $^X, $0, 'done' }
        else                    { handle($line) }
        print "done\n";
    }
}
print $ARGV[0] // 'ready', "\n";
serve();
