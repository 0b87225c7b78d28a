profile_sources = files(
  'builder.cpp',
  'method.cpp',
  'read/aggregator.cpp',
  'read/chicken/reader.cpp',
  'read/container/chunk_reader.cpp',
  'read/container/container_reader.cpp',
  'read/container/replay.cpp',
  'read/container/totals_reader.cpp',
  'read/container/trace_reader.cpp',
  'read/decode.cpp',
  'read/foreign.cpp',
  'read/frame_log.cpp',
  'read/input.cpp',
  'read/pprof/findings.cpp',
  'read/pprof/reader.cpp',
  'read/pprof/records.cpp',
  'read/pprof/run.cpp',
  'read/pprof/stack.cpp',
  'read/read.cpp',
  'transform/compensate.cpp',
  'transform/merge.cpp',
  'transform/overhead.cpp',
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
