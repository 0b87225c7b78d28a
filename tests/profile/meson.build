test(
  'profile',
  executable(
    'profile_test',
    'collapse_test.cpp',
    'compensate_test.cpp',
    'container_test.cpp',
    'merge_test.cpp',
    'pprof_test.cpp',
    'steps_test.cpp',
    'window_test.cpp',
    dependencies: [doctest_main, profile_dep, emitters_dep],
    override_options: test_options,
  ),
)
