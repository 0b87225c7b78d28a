## no critic (RequireUseStrict, RequireUseWarnings)
# Any module loaded here would be missing from the profile, even strict.
package Devel::Opscope;

# Coverage tools pass over code that seems to come from an eval, so their reports leave us out.
#line 7 "(eval 0) in Devel/Opscope.pm"

my $loaded = _load();

sub _load {
    local ( $!, $@, $SIG{__DIE__} );    ## no critic (RequireInitializationForLocalVars)

    # PERL5OPT reaches every perl that the program starts, and each must still run.
    my $problem = "it was built for Perl @PERL_VERSION@: build it with $^X first on PATH";
    if ( $] eq '@PERL_VERSION@' ) {
        DynaLoader::boot_DynaLoader('DynaLoader') if !defined &DynaLoader::dl_error;
        my $file    = substr( $INC{'Devel/Opscope.pm'}, 0, -length 'pm' ) . 'so';
        my $library = DynaLoader::dl_load_file( $file, 0 );
        my $boot    = $library && DynaLoader::dl_find_symbol( $library, 'boot_Devel__Opscope' );
        return 1 if $boot && DynaLoader::dl_install_xsub( __PACKAGE__ . '::_boot', $boot )->();
        $problem = DynaLoader::dl_error();
    }
    print {*STDERR} "opscope: cannot profile $^X: $problem\n";

    # As in runcore/session/refuse.cpp.
    utime 0, 0, $ENV{OPSCOPE_OUTPUT} if $ENV{OPSCOPE_RUN} && -f $ENV{OPSCOPE_OUTPUT} && -z _;
    return 0;
}

sub import {
    my ( undef, @options ) = @_;
    return $loaded && _open( join q{,}, @options );
}

1;

__END__

=head1 NAME

Devel::Opscope - profile a Perl program op by op

=head1 SYNOPSIS

    perl -MDevel::Opscope script.pl

    use Devel::Opscope 'format=totals', 'paused';
    Devel::Opscope::start();
    Devel::Opscope::stop();
    my @results = Devel::Opscope::profile { work() };

=head1 DESCRIPTION

The first import opens the profile, with its arguments as settings. See opscope(1).

=cut
