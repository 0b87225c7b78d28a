lineinfo_dep = declare_dependency(
  link_with: static_library(
    'lineinfo',
    'catalog.cpp',
    'site_cache.cpp',
    include_directories: root_inc,
    dependencies: [boost_container, robin_map, recorder_flags],
    gnu_symbol_visibility: 'hidden',
    override_options: recorder_options,
  ),
  include_directories: root_inc,
  dependencies: [boost_container, recorder_flags],
)
