launch_sources = files(
  'append.cpp',
  'child.cpp',
  'closing.cpp',
  'host.cpp',
  'lua.cpp',
  'parrot.cpp',
    'parrot_profiles.cpp',
  'perl.cpp',
  'program.cpp',
  'python.cpp',
  'recording.cpp',
  'replay.cpp',
  'run_files.cpp',
  'witness.cpp',
)

# The way from the installed commands to the installed host modules.
modules_from_bin = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / module_dir,
  check: true,
).stdout().strip()

launch_dep = declare_dependency(
  link_with: static_library(
    'launch',
    launch_sources,
    cpp_args: '-DOPSCOPE_MODULES_FROM_BIN="@0@"'.format(modules_from_bin),
    dependencies: [cli_dep, settings_dep],
  ),
  dependencies: settings_dep,
)
