lua_sources = files(
  'allocator.cpp',
  'blame.cpp',
  'bytecode.cpp',
  'called_name.cpp',
  'check_vm.cpp',
  'collector.cpp',
  'fiber_frames.cpp',
  'fibers.cpp',
  'functions.cpp',
  'hook_profiler.cpp',
  'known_program.cpp',
  'module.cpp',
  'names.cpp',
  'natives.cpp',
  'parked_frames.cpp',
  'profiler.cpp',
  'signal_hook.cpp',
  'slots.cpp',
  'stack_reader.cpp',
  'stand_ins.cpp',
  'tracer.cpp',
)
lua_wrapper_sources = files('paths.cpp', 'quick_calls.cpp', 'wrapping.cpp')
lua_exports = meson.current_source_dir() / 'opscope.map'
lua_versions = []

# Meson builds a target in the folder that declares it, and both modules are named opscope.so.
foreach lua_version : ['5.4', '5.3']
  lua = dependency(
    'lua' + lua_version,
    'lua-' + lua_version,
    'lua' + lua_version.replace('.', ''),
    required: get_option('lua').disabled() ? get_option('lua') : false,
    include_type: 'system',
  )
  if lua.found()
    lua_versions += lua_version
    lua_module = {
      'sources': lua_sources + (lua_version == '5.4' ? lua_wrapper_sources : []),
      'dependencies': [runcore_dep, lua.partial_dependency(compile_args: true, includes: true)],
      'name_prefix': '',
      'gnu_symbol_visibility': 'hidden',
      'link_args': host_link_args + ['-Wl,--version-script=' + lua_exports],
      'link_depends': lua_exports,
      'override_options': recorder_options,
      'install': true,
      'install_dir': module_dir / 'lua' / lua_version,
    }
    shared_module(
      'opscope-reader.' + lua_version,
      'bytecode.cpp',
      'names.cpp',
      'outside/reader.cpp',
      cpp_args: reader_flags,
      install_dir: module_dir / 'lua',
      kwargs: reader_module + {
        'dependencies': reader_module['dependencies'] + lua.partial_dependency(compile_args: true, includes: true),
      },
    )
    subdir(lua_version)
  endif
endforeach

get_option('lua').require(
  lua_versions.length() > 0,
  error_message: 'pkg-config finds neither lua5.4 nor lua5.3',
)
