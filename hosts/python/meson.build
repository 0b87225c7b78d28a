python_dir = module_dir / 'python'
python_sources = files(
  'attach.cpp',
  'code.cpp',
  'code_table.cpp',
  'collector.cpp',
  'collector_fields.c',
  'compiled_texts.cpp',
  'forks.cpp',
  'instrumentation.cpp',
  'known_program.cpp',
  'module.cpp',
  'names.cpp',
  'natives.cpp',
  'next_call.cpp',
  'paths.cpp',
  'preempt.cpp',
  'profiler.cpp',
  'quick_calls.cpp',
  'sampling.cpp',
  'sources.cpp',
  'stack_reader.cpp',
  'stack_slots.cpp',
  'thread.cpp',
  'tracer.cpp',
  'vm.cpp',
  'workers.cpp',
  'wrapping.cpp',
)

# The system's Python, the one on PATH, and any that were asked for: one module for each ABI.
python_abis = []
python_modules = [] # For the tests: each ABI, its headers and its module.
pythons = ['/usr/bin/python3', 'python3'] + get_option('pythons')
if get_option('wheel') # It is for the Python that builds it.
  wheel_python = import('python').find_installation()
  pythons = [wheel_python.full_path()]
endif
foreach name : get_option('python').disabled() ? [] : pythons
  asked_for = name in get_option('pythons')
  interpreter = find_program(name, required: asked_for)
  if not interpreter.found()
    continue
  endif
  answer = run_command(interpreter, '-I', files('describe_python.py'), check: false)
  if answer.returncode() != 0
    assert(not asked_for, 'Cannot build for @0@: @1@'.format(name, answer.stderr()))
    message('No module for @0@: @1@'.format(name, answer.stderr().strip()))
    continue
  endif
  facts = answer.stdout().split('\n')
  abi = facts[1]
  if abi in python_abis
    continue
  endif
  python_abis += abi

  opcode_table = custom_target(
    output: 'opcodes.@0@.cpp'.format(abi),
    input: 'write_opcodes.py',
    command: [interpreter, '-I', '@INPUT@'],
    capture: true,
  )
  python_module = shared_module(
    '_opscope.' + abi,
    python_sources,
    opcode_table,
    facts[0] == '11' ? ['trace_function.cpp'] : ['monitoring.cpp', 'monitoring_tool.cpp'],
    name_prefix: '',
    c_args: ['-isystem', facts[2], '-DNDEBUG'],
    cpp_args: ['-isystem', facts[2], '-DNDEBUG', '-fno-plt'],
    dependencies: runcore_dep,
    gnu_symbol_visibility: 'hidden',
    link_args: host_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'module.map'],
    link_depends: 'module.map',
    override_options: recorder_options,
    install: true,
    install_dir: python_dir,
  )
  shared_module(
    'opscope-reader.' + abi,
    'code.cpp',
    'outside/codes.cpp',
    'outside/natives.cpp',
    'outside/objects.cpp',
    'outside/offsets.c',
    'outside/reader.cpp',
    'stack_slots.cpp',
    opcode_table,
    c_args: ['-isystem', facts[2], '-DNDEBUG'],
    cpp_args: ['-isystem', facts[2], '-DNDEBUG'] + reader_flags,
    install_dir: python_dir,
    kwargs: reader_module,
  )
  python_modules += [[abi, facts[2], python_module]]
endforeach

if python_abis.length() > 0
  import('fs').copyfile('opscope.py', install: true, install_dir: python_dir)
  import('fs').copyfile('opscope_pytest.py', install: true, install_dir: python_dir)
  subdir('_opscope_extras')
  subdir('boot')
  if get_option('wheel')
    # From lib/pythonX.Y/site-packages.
    configure_file(
      output: 'opscope.pth',
      command: ['echo', '../../opscope/python'],
      capture: true,
      install_dir: wheel_python.get_install_dir(pure: false),
    )
  endif
elif get_option('python').enabled()
  error('The Python host needs CPython 3.11 to 3.15 and its headers (on Debian, python3-dev)')
endif
