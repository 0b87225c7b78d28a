test(
  'lineinfo',
  executable(
    'lineinfo_test',
    'lineinfo_test.cpp',
    dependencies: [doctest_main, lineinfo_dep],
    override_options: test_options,
  ),
)
