configure_file(
  input: 'Opscope.pm',
  output: 'Opscope.pm',
  configuration: {'PERL_VERSION': run_command(perl, '-e', 'print $]', check: true).stdout()},
  install_dir: module_dir / 'perl' / 'Devel',
)

shared_module(
  'Opscope',
  perl_sources,
  name_prefix: '',
  cpp_args: perl_flags,
  dependencies: runcore_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: host_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / '..' / 'exports.map'],
  link_depends: '..' / 'exports.map',
  override_options: recorder_options,
  install: true,
  install_dir: module_dir / 'perl' / 'Devel',
)
