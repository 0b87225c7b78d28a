test(
  'remote',
  executable(
    'remote_test',
    'proc_files_test.cpp',
    'refusal_test.cpp',
    dependencies: [doctest_main, remote_dep],
    override_options: test_options,
  ),
)
