test(
  'remote',
  executable(
    'remote_test',
    'refusal_test.cpp',
    dependencies: [doctest_main, remote_dep],
    override_options: test_options,
  ),
)
