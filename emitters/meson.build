emitters_dep = declare_dependency(
  link_with: static_library(
    'emitters',
    'call_tree.cpp',
    'chunk_file.cpp',
    'descriptor.cpp',
    'file_sink.cpp',
    'pprof.cpp',
    'record_arena.cpp',
    'timeline.cpp',
    'totals.cpp',
    'trace.cpp',
    dependencies: [lineinfo_dep, threads],
    gnu_symbol_visibility: 'hidden',
    override_options: recorder_options,
  ),
  dependencies: [lineinfo_dep, threads],
)
