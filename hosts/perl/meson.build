perl = find_program('perl', required: get_option('perl'))
if not perl.found()
  subdir_done()
endif

perl_config = run_command(
  perl,
  '-MConfig',
  '-e', 'print "$Config{archlibexp}/CORE\n$Config{ccflags}"',
  check: true,
).stdout().split('\n')

# The defines decide the layout of Perl's structures.
perl_flags = ['-isystem' + perl_config[0], '-fno-strict-aliasing']
foreach flag : perl_config[1].split()
  if flag.startswith('-D') and not flag.startswith('-D_FORTIFY') and not flag.startswith('-D_FILE_OFFSET')
    perl_flags += flag
  endif
endforeach

if not meson.get_compiler('cpp').has_header_symbol(
  'perl.h',
  'MULTIPLICITY',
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

shared_module(
  'opscope-reader',
  'outside/names.cpp',
  'outside/reader.cpp',
  'outside/trees.cpp',
  cpp_args: perl_flags + reader_flags,
  install_dir: module_dir / 'perl',
  kwargs: reader_module,
)

# Perl looks for Devel::Opscope in a folder of that name.
subdir('Devel')
