perl = find_program('perl', required: get_option('perl'))
if not perl.found()
  subdir_done()
endif

perl_config = run_command(
  perl,
  '-MConfig',
  '-e', 'print "$Config{archlibexp}/CORE\n$Config{ccflags}\n$Config{PERL_VERSION}"',
  check: true,
).stdout().split('\n')

# The defines decide the layout of Perl's structures.
perl_flags = ['-isystem' + perl_config[0], '-idirafter' + meson.current_source_dir() / 'fallback', '-fno-strict-aliasing']
foreach flag : perl_config[1].split()
  if flag.startswith('-D') and not flag.startswith('-D_FORTIFY') and not flag.startswith('-D_FILE_OFFSET')
    perl_flags += flag
  endif
endforeach

if get_option('perl').require(
  perl_config[2].to_int() >= 32,
  error_message: 'the Perl host needs Perl 5.32 or later',
).disabled() or not meson.get_compiler('cpp').check_header(
  'perl.h',
  prefix: '#include <EXTERN.h>',
  args: perl_flags,
  required: get_option('perl'),
)
  subdir_done()
endif

perl_sources = files(
  'coro.cpp',
  'fibers.cpp',
  'line_directives.cpp',
  'module.cpp',
  'names.cpp',
  'op_table.cpp',
  'op_tree.cpp',
  'other_runloops.cpp',
  'signals.cpp',
  'tracer.cpp',
)

perl_reader_sources = files('outside/names.cpp', 'outside/reader.cpp', 'outside/trees.cpp')

# Perl's private structures change. One that the host was never tried on must not stop the build.
foreach source : perl_config[2].to_int() > 44 and get_option('perl').auto() ? perl_sources + perl_reader_sources : []
  if not meson.get_compiler('cpp').compiles(source, args: perl_flags + trial_flags)
    warning('The Perl host does not compile with @0@, and is left out'.format(perl.full_path()))
    subdir_done()
  endif
endforeach

shared_module(
  'opscope-reader',
  perl_reader_sources,
  cpp_args: perl_flags + reader_flags,
  install_dir: module_dir / 'perl',
  kwargs: reader_module,
)

# Perl looks for Devel::Opscope in a folder of that name.
subdir('Devel')
