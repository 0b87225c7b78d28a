settings_dep = declare_dependency(
  link_with: static_library(
    'settings',
    'settings.cpp',
    include_directories: root_inc,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: root_inc,
)
