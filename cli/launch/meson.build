launch_sources = files(
  'append.cpp',
  'child.cpp',
  'collector.cpp',
  'group_signals.cpp',
  'launcher.cpp',
  'program.cpp',
  'recording.cpp',
  'repeated_input.cpp',
  'run_files.cpp',
  'summary.cpp',
)
# Also those of the hosts that are left out, so that `opscope run` can say which one it lacks.
foreach host : host_names
  launch_sources += files(meson.project_source_root() / 'hosts' / host / 'launch.cpp')
endforeach

launch_dep = declare_dependency(
  link_with: static_library(
    'launch',
    launch_sources,
    cpp_args: [
      '-DOPSCOPE_MODULES_FROM_BIN="@0@"'.format(modules_from_bin),
      '-DOPSCOPE_HOST_FOLDERS=@0@'.format(host_names.length()),
    ],
    dependencies: [cli_dep, settings_dep],
    override_options: in_batches + lightly_optimised,
  ),
  dependencies: settings_dep,
)
