# Modules through which the tests call the hosts' stack readers, from within a real interpreter.
foreach each : get_variable('python_modules', [])
  shared_module(
    'stack_probe.' + each[0],
    'python/stack_probe.cpp',
    objects: each[2].extract_all_objects(recursive: false),
    name_prefix: '',
    cpp_args: ['-isystem', each[1], '-DNDEBUG'],
    dependencies: runcore_dep,
    override_options: test_options,
  )
endforeach

if is_variable('perl_sources')
  shared_module(
    'perl_stack_probe',
    'perl/stack_probe.cpp',
    name_prefix: '',
    cpp_args: perl_flags,
    dependencies: runcore_dep,
    override_options: test_options,
  )
endif
