project(
  'opscope',
  'c',
  'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'c_std=c11', 'buildtype=release', 'warning_level=2', 'b_lundef=false'],
)

root_inc = include_directories('.')
public_inc = include_directories('runcore/include')

boost_container = dependency('boost', include_type: 'system') # Only its headers are used.
robin_map = declare_dependency() # Header-only, and Debian ships no pkg-config file for it.
meson.get_compiler('cpp').has_header('tsl/robin_map.h', required: true)
threads = dependency('threads')

# Most of the time to compile a file goes to its headers, so the shared code is compiled in batches.
# Names must therefore differ even between anonymous namespaces.
in_batches = ['unity=on', 'unity_size=14']

# The highest level gains nothing here, and takes longer to compile.
usually_optimised = get_option('optimization') == '3' ? ['optimization=2'] : []
# For code whose speed no one notices. It compiles in two thirds of the time.
lightly_optimised = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# The recorder's cost ends up in every profile, so it is optimised even in a parent project's
# debug build.
recorder_options = get_option('b_sanitize') == 'none' ? ['optimization=2'] : []
# Reading two counters as one vector, just after one of them was written, stalls the processor.
recorder_flags = declare_dependency(
  compile_args: ['-fno-tree-slp-vectorize'] + (get_option('b_sanitize') == 'none' ? ['-DNDEBUG'] : []),
)

# Code that reads another process works out addresses from pointers that may hold anything.
reader_flags = []
if get_option('b_sanitize').contains('undefined')
  reader_flags = ['-fno-sanitize=alignment,null,pointer-overflow,object-size,bool,enum']
endif

# Host modules have the same layout under here as under hosts/ in the build folder.
module_dir = get_option('libdir') / 'opscope'
# The ways between the installed commands and those.
way = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks', '--relative-to']
ends = [get_option('prefix') / get_option('bindir'), get_option('prefix') / module_dir]
modules_from_bin = run_command(way, ends[0], ends[1], check: true).stdout().strip()
bin_from_modules = run_command(way, ends[1], ends[0], check: true).stdout().strip()
if get_option('wheel') # pip puts a wheel's data right under the prefix.
  module_dir = get_option('datadir') / 'lib/opscope'
  modules_from_bin = '../lib/opscope'
  bin_from_modules = '../../bin'
endif

# For a host to find out whether its sources compile.
trial_flags = ['-std=c++20', '-fsyntax-only', '-I' + meson.current_source_dir(), '-I' + meson.current_source_dir() / 'runcore/include']

# Inside the profiled process.
subdir('lineinfo')
subdir('emitters')
subdir('runcore')

# What each host's module for remote/reader.hpp is built with.
reader_module = {
  'name_prefix': '',
  'include_directories': [root_inc, public_inc],
  'dependencies': [boost_container, robin_map],
  'gnu_symbol_visibility': 'hidden',
  'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'remote/reader.map',
  'link_depends': files('remote/reader.map'),
  'override_options': recorder_options,
  'install': true,
}

# Each folder in hosts/ is a host. Meson does not notice a new folder, but it does look again when a
# file that it has read changes, and a new host comes with a new row.
import('fs').read('lineinfo/languages.hpp')
host_names = run_command(
  'sh',
  '-c', 'cd "$0/hosts" && dirname */meson.build',
  meson.current_source_dir(),
  check: true,
).stdout().split()

# A parent project gets only the library, unless it asks for more.
hosts_wanted = not meson.is_subproject()
foreach feature : ['tools'] + host_names
  # The option is read first, so that a host without one in meson_options.txt is always an error.
  hosts_wanted = get_option(feature).enabled() or hosts_wanted
endforeach
if hosts_wanted
  foreach host : host_names
    subdir('hosts' / host)
  endforeach
endif

# Afterwards.
if get_option('tools').disable_auto_if(meson.is_subproject()).allowed()
  fmt = dependency('fmt', include_type: 'system')
  json = dependency('RapidJSON', include_type: 'system')
  zlib = dependency('zlib')
  zstd = dependency('libzstd')
  program_options = dependency('boost', modules: ['program_options'], include_type: 'system')

  command_link_args = []
  if get_option('wheel')
    subdir('packaging/wheel')
  endif
  subdir('profile')
  subdir('remote')
  subdir('reports')
  subdir('cli')
  if get_option('wheel')
    subdir_done()
  endif
  subdir('packaging')
  subdir('examples')
  subdir('bench')
  doctest = declare_dependency() # Header-only, and Debian describes it only to CMake.
  if meson.get_compiler('cpp').has_header('doctest/doctest.h', required: get_option('tests'))
    subdir('tests')
  endif
endif
