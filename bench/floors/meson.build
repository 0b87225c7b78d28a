# Only the benchmark needs these: `ninja floors`.
floor = {'name_prefix': '', 'build_by_default': false}
floors = [import('fs').copyfile('Floor.pm')]

if is_variable('perl_sources')
  floors += shared_module('perl_floor', 'perl.c', c_args: perl_flags, kwargs: floor)
endif
foreach name, package : {'lua': 'lua5.4', 'python': 'python-3.11'}
  headers = dependency(package, required: false, include_type: 'system')
  if headers.found()
    floors += shared_module(
      name + '_floor',
      name + '.c',
      dependencies: headers.partial_dependency(compile_args: true, includes: true),
      kwargs: floor,
    )
  endif
endforeach
if host_machine.cpu_family() == 'x86_64'
  floors += shared_module(
    'stubs_floor',
    'stubs.cpp',
    dependencies: runcore_dep,
    link_args: host_link_args,
    kwargs: floor,
  )
endif

alias_target('floors', floors)
