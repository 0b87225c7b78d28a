reports_sources = files(
  'json.cpp',
  'lines.cpp',
  'match.cpp',
  'sources.cpp',
  'text.cpp',
  'trust.cpp',
)

reports_deps = [profile_dep, fmt]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, dependencies: [reports_deps, json, zlib]),
  dependencies: reports_deps,
)
