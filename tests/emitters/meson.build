test(
  'emitters',
  executable(
    'emitters_test',
    'call_tree_test.cpp',
    'pprof_test.cpp',
    dependencies: [doctest_main, emitters_dep],
    override_options: test_options,
  ),
)
