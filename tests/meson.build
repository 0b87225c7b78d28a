doctest_main = declare_dependency(
  link_with: static_library('doctest_main', 'doctest_main.cpp', dependencies: doctest),
  include_directories: root_inc,
  dependencies: doctest,
)

# Test code is not worth optimising: it takes longer to compile than to run.
test_options = ['optimization=0']

subdir('lineinfo')
subdir('emitters')
subdir('runcore')
subdir('hosts')
subdir('profile')
subdir('remote')
subdir('reports')
subdir('fuzz')
