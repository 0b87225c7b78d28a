output_file = declare_dependency(
  link_with: static_library('output_file', 'output_file.cpp', include_directories: root_inc),
  include_directories: root_inc,
)

cli_dep = declare_dependency(
  link_with: static_library(
    'cli',
    'command.cpp',
    'load.cpp',
    'newest.cpp',
    'profile_options.cpp',
    'values.cpp',
    dependencies: [reports_dep, program_options],
    override_options: in_batches + lightly_optimised,
  ),
  dependencies: [reports_dep, program_options],
)

subdir('launch')

opscope_sources = files(
  'annotate.cpp',
  'attach/attach.cpp',
  'attach/attachment.cpp',
  'attach/inspected_process.cpp',
  'attach/live_profiles.cpp',
  'attach/members.cpp',
  'attach/moment.cpp',
  'attach/root_process.cpp',
  'attach/stack.cpp',
  'attach/top.cpp',
  'convert.cpp',
  'diff.cpp',
  'opscope.cpp',
  'private.cpp',
  'report.cpp',
  'run.cpp',
)

# Apart from the batches, since ncurses defines macros with everyday names.
screen = declare_dependency(
  link_with: static_library(
    'screen',
    'attach/screen.cpp',
    include_directories: root_inc,
    dependencies: dependency('ncursesw', include_type: 'system'),
  ),
)

opscope = executable(
  'opscope',
  opscope_sources,
  cpp_args: '-DOPSCOPE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [cli_dep, launch_dep, output_file, remote_dep, screen, threads],
  override_options: in_batches + lightly_optimised,
  link_args: command_link_args,
  install: true,
)

pprof2cg = executable(
  'pprof2cg',
  'pprof2cg.cpp',
  cpp_args: '-DOPSCOPE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [cli_dep, output_file],
  link_args: command_link_args,
  install: true,
)
