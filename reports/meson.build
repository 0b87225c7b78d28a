reports_sources = files(
  'compare/changes.cpp',
  'compare/gate.cpp',
  'compare/likeness.cpp',
  'compare/match.cpp',
  'exports/callgrind.cpp',
  'exports/chicken.cpp',
  'exports/chrome.cpp',
  'exports/diff_json.cpp',
  'exports/folded.cpp',
  'exports/json.cpp',
  'exports/proto.cpp',
  'exports/speedscope.cpp',
  'exports/stack_lines.cpp',
  'filter.cpp',
  'headline.cpp',
  'high_level.cpp',
  'html/html.cpp',
  'json_writer.cpp',
  'lines.cpp',
  'method_caveats.cpp',
  'ranking.cpp',
  'scope.cpp',
  'sources.cpp',
  'specialisation.cpp',
  'stacks.cpp',
  'terminal/cells.cpp',
  'terminal/table.cpp',
  'terminal/terminal.cpp',
  'text.cpp',
  'trust.cpp',
  'views/annotate.cpp',
  'views/caller.cpp',
  'views/diff.cpp',
  'views/escape.cpp',
  'views/function.cpp',
  'views/group.cpp',
  'views/line.cpp',
  'views/listing.cpp',
  'views/op.cpp',
  'views/pair.cpp',
  'views/site.cpp',
  'views/summary.cpp',
  'views/thread.cpp',
  'views/timeline.cpp',
  'views/tree.cpp',
)

reports_sources += custom_target(
  input: ['html/embed.py', 'html/page/index.html'],
  output: 'page.cpp',
  depfile: 'page.d',
  command: [find_program('python3'), '@INPUT@', find_program('esbuild'), '@OUTPUT@', '@DEPFILE@'],
)

meson.get_compiler('cpp').has_header('protozero/pbf_builder.hpp', required: true)
utf8proc = meson.get_compiler('cpp').find_library('utf8proc', has_headers: 'utf8proc.h')

reports_deps = [profile_dep, fmt, utf8proc]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, dependencies: [reports_deps, json, zlib]),
  dependencies: reports_deps,
)
