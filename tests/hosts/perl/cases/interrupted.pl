# Alarms interrupt code that has not run before, with a handler that Perl runs at once.
# That code allocates nothing and makes no call, so it is safe to interrupt without a profiler.
use POSIX qw(SIGALRM SA_SIGINFO sigaction);

my ( $how, $handler_dies ) = @ARGV;
my ( $handled, $expected, $sum ) = ( 0, 0, 0 );

sub on_alarm {
    die "no details" if $how eq 'siginfo' && $_[1]{signo} != SIGALRM;
    ++$handled;
    die "late\n" if $handler_dies;
}

if ( $how eq 'environment' ) {    # PERL_SIGNALS=unsafe
    $SIG{ALRM} = \&on_alarm;
}
else {
    my $flags = $how eq 'siginfo' ? SA_SIGINFO : 0;
    sigaction( SIGALRM, POSIX::SigAction->new( \&on_alarm, POSIX::SigSet->new, $flags ) );
}

require 'syscall.ph';
my $setitimer = SYS_setitimer();
my $additions = '$sum += 1;' x 100;
for my $microseconds ( 50 .. 149 ) {
    my $timer = pack 'l!4', 0, 0, 0, $microseconds;
    ++$expected;
    eval "syscall $setitimer, 0, \$timer, 0; $additions 1 until \$handled == \$expected; 1"
      or $@ eq "late\n"
      or die $@;
}
print "$handled\n";
