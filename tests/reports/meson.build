test(
  'terminal reports',
  executable(
    'terminal_reports_test',
    'annotate_test.cpp',
    'diff_test.cpp',
    'method_test.cpp',
    'metrics_test.cpp',
    'text_test.cpp',
    'views_test.cpp',
    dependencies: [doctest_main, reports_dep],
    override_options: test_options,
  ),
)
