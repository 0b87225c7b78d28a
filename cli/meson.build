output_file = declare_dependency(
  link_with: static_library('output_file', 'output_file.cpp', include_directories: root_inc),
  include_directories: root_inc,
)
