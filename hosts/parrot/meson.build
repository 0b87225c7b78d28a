parrot_config = find_program('parrot_config', required: get_option('parrot'))
if not parrot_config.found()
  subdir_done()
endif

parrot = {}
foreach key : ['includedir', 'versiondir', 'ccflags', 'libparrot_shared', 'parrot_is_shared']
  parrot += {key: run_command(parrot_config, key, check: true).stdout().strip()}
endforeach
if get_option('parrot').require(
  parrot['parrot_is_shared'] == '1',
  error_message: 'the Parrot host needs a Parrot that was built with a shared libparrot',
).disabled()
  subdir_done()
endif

# Parrot's own defines decide how its structures are laid out.
parrot_args = ['-isystem', parrot['includedir'] + parrot['versiondir']]
foreach flag : parrot['ccflags'].split()
  if flag.startswith('-D') and flag != '-D_GNU_SOURCE'
    parrot_args += flag
  endif
endforeach
# The sampling loop is measurably slower across two cache lines.
parrot_args += meson.get_compiler('cpp').get_supported_arguments('-falign-loops=64')

if not meson.get_compiler('cpp').check_header('parrot/parrot.h', args: parrot_args, required: get_option('parrot'))
  subdir_done()
endif

parrot_sources = files(
  'code.cpp',
  'module.cpp',
  'names.cpp',
  'natives.cpp',
  'settings.cpp',
  'stack_reader.cpp',
  'tracer.cpp',
)

# A Parrot that the host was never tried on must not stop the build.
foreach source : not parrot['versiondir'].contains('8.2') and get_option('parrot').auto() ? parrot_sources : []
  if not meson.get_compiler('cpp').compiles(source, args: parrot_args + trial_flags)
    warning('The Parrot host does not compile with this Parrot, and is left out')
    subdir_done()
  endif
endforeach

shared_module(
  'runcore',
  parrot_sources,
  name_prefix: '',
  cpp_args: parrot_args,
  dependencies: runcore_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: host_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'runcore.map'],
  link_depends: 'runcore.map',
  override_options: recorder_options,
  install: true,
  install_dir: module_dir / 'parrot',
)

shared_module(
  'preload',
  'preload.c',
  name_prefix: '',
  c_args: ['-D_GNU_SOURCE', '-DLIBPARROT="@0@"'.format(parrot['libparrot_shared'])],
  dependencies: [dependency('dl'), threads],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'preload.map',
  link_depends: 'preload.map',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: module_dir / 'parrot',
)
