## no critic (RequireUseStrict, RequireUseWarnings)
# Loading any module would raise the floor.
package Floor;
DynaLoader::boot_DynaLoader('DynaLoader');
my $library = DynaLoader::dl_load_file( __FILE__ =~ s/Floor[.]pm$/perl_floor.so/rx, 0 );
DynaLoader::dl_install_xsub( 'Floor::boot', DynaLoader::dl_find_symbol( $library, 'boot_Floor' ) )
  ->();
1;
