test(
  'runcore',
  executable(
    'runcore_test',
    'attach_point_test.cpp',
    'breakdown_test.cpp',
    'clock_test.cpp',
    'dispatch_table_test.cpp',
    'fork_test.cpp',
    'nesting_property_test.cpp',
    'recorder_test.cpp',
    'settings_test.cpp',
    'snapshot_test.cpp',
    'tick_schedule_test.cpp',
    dependencies: [doctest_main, runcore_dep, profile_dep],
    override_options: test_options,
  ),
  timeout: 120,
)

test(
  'C API',
  executable(
    'c_api_test',
    'c_api_test.cpp',
    'embedded_thread_test.cpp',
    dependencies: [doctest_main, opscope_dep, profile_dep],
    override_options: test_options,
  ),
  suite: 'threads',
  timeout: 120,
)
