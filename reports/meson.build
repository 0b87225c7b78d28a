reports_sources = files(
  'annotate.cpp',
  'cells.cpp',
  'diff.cpp',
  'filter.cpp',
  'high_level.cpp',
  'json.cpp',
  'lines.cpp',
  'listing.cpp',
  'match.cpp',
  'ranking.cpp',
  'sources.cpp',
  'summary.cpp',
  'table.cpp',
  'terminal.cpp',
  'text.cpp',
  'trust.cpp',
  'views/caller.cpp',
  'views/escape.cpp',
  'views/function.cpp',
  'views/line.cpp',
  'views/op.cpp',
  'views/pair.cpp',
  'views/site.cpp',
  'views/thread.cpp',
  'views/timeline.cpp',
  'views/tree.cpp',
)

reports_deps = [profile_dep, fmt]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, dependencies: [reports_deps, json, zlib]),
  dependencies: reports_deps,
)
