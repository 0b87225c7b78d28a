settings_dep = declare_dependency(
  link_with: static_library(
    'settings',
    'session/settings.cpp',
    include_directories: root_inc,
    gnu_symbol_visibility: 'hidden',
    override_options: recorder_options,
  ),
  include_directories: root_inc,
)

stub_sources = files('dispatch/no_stubs.cpp')
if host_machine.cpu_family() == 'x86_64'
  meson.get_compiler('cpp').has_header('xbyak/xbyak.h', required: true) # It assembles the stubs.
  stub_sources = files('dispatch/x86_64/assembler.cpp', 'dispatch/x86_64/stubs.cpp')
endif

runcore_lib = static_library(
  'runcore',
  stub_sources,
  'dispatch/self_check.cpp',
  'dispatch/step_graph.cpp',
  'dispatch/table.cpp',
  'dispatch/table_wrapper.cpp',
  'dispatch/tracker.cpp',
  'record/clock.cpp',
  'record/op_meter.cpp',
  'record/recorder.cpp',
  'record/recorder_levels.cpp',
  'record/recorder_natives.cpp',
  'sample/sampler.cpp',
  'sample/snapshot.cpp',
  'session/attach_point.cpp',
  'session/destination.cpp',
  'session/libc_calls.cpp',
  'session/output.cpp',
  'session/own_thread.cpp',
  'session/parrots_file.cpp',
  'session/process_hooks.cpp',
  'session/process_profile.cpp',
  'session/rebind.cpp',
  'session/recorded_thread.cpp',
  'session/refuse.cpp',
  'session/session.cpp',
  'session/signal_gate.cpp',
  'session/source_store.cpp',
  dependencies: [emitters_dep, settings_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: recorder_options + in_batches,
)

runcore_dep = declare_dependency(
  link_with: runcore_lib,
  include_directories: public_inc,
  dependencies: [emitters_dep, settings_dep],
)

# For whatever is loaded into a profiled process. Its fork and exit handlers and its sampler
# thread outlive any dlclose. Each module adds a version script that lists its entry points.
guest_link_args = ['-Wl,-z,nodelete']

# A host module brings the little of libstdc++ that it uses: loading all of it takes a millisecond,
# and the program may come with another version.
host_link_args = guest_link_args
if get_option('b_sanitize') == 'none'
  host_link_args += ['-static-libstdc++', '-Wl,--gc-sections']
endif

if get_option('wheel')
  subdir_done()
endif

libopscope = shared_library(
  'opscope',
  'c_api.cpp',
  'embedded_thread.cpp',
  dependencies: runcore_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: guest_link_args + ['-Wl,--version-script=' + meson.current_source_dir() / 'libopscope.map'],
  link_depends: 'libopscope.map',
  override_options: recorder_options,
  version: '1.0.0',
  install: true,
)

opscope_dep = declare_dependency(link_with: libopscope, include_directories: public_inc)
meson.override_dependency('opscope', opscope_dep)

install_headers('include/opscope/opscope.h', 'include/opscope/runloop.hpp', subdir: 'opscope')
import('pkgconfig').generate(libopscope, description: 'An opcode-level profiler to embed in a VM')
