profile_sources = files(
  'aggregator.cpp',
  'builder.cpp',
  'chicken_reader.cpp',
  'chunk_reader.cpp',
  'compensate.cpp',
  'container_reader.cpp',
  'decode.cpp',
  'foreign.cpp',
  'frame_log.cpp',
  'input.cpp',
  'merge.cpp',
  'overhead.cpp',
  'pprof_findings.cpp',
  'pprof_reader.cpp',
  'pprof_records.cpp',
  'pprof_run.cpp',
  'pprof_stack.cpp',
  'read.cpp',
  'replay.cpp',
  'totals_reader.cpp',
  'trace_reader.cpp',
  'validate.cpp',
)

profile_dep = declare_dependency(
  link_with: static_library(
    'profile',
    profile_sources,
    dependencies: [emitters_dep, fmt, zlib, zstd],
  ),
  include_directories: root_inc,
)
