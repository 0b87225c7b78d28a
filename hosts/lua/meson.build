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
# Where there is only one Lua, its file is often just lua.pc.
plain_lua = dependency('lua', method: 'pkg-config', required: false, include_type: 'system')

# Meson builds a target in the folder that declares it, and every module is named opscope.so.
foreach lua_version : get_option('lua').disabled() ? [] : get_option('luas')
  lua = dependency(
    'lua' + lua_version,
    'lua-' + lua_version,
    'lua' + lua_version.replace('.', ''),
    method: 'pkg-config',
    required: false,
    include_type: 'system',
  )
  if not lua.found() and plain_lua.found() and plain_lua.version().startswith(lua_version)
    lua = plain_lua
  endif
  if lua.found()
    lua_versions += lua_version
    lua_module = {
      'sources': lua_sources + (lua_version.version_compare('>=5.4') ? lua_wrapper_sources : []),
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

if lua_versions.length() > 0
  subdir('any')
elif get_option('lua').enabled()
  error('pkg-config finds no Lua from 5.1 to 5.5')
endif
