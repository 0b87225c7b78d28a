# A wheel brings the libraries that the commands need, but for those of the compiler.
foreach name : ['boost_program_options', 'elf', 'fmt', 'ncursesw', 'tinfo', 'utf8proc', 'z', 'zstd']
  found = run_command(
    files('find_library.sh'),
    name,
    meson.get_compiler('cpp').cmd_array(),
    check: true,
  ).stdout().split('\n')
  if found[0] != ''
    custom_target(
      output: found[0],
      command: ['cp', '--dereference', found[1], '@OUTPUT@'],
      install: true,
      install_dir: module_dir / 'libraries',
    )
  endif
endforeach

# Unlike the newer kind of path, the old one also holds for what those libraries need.
command_link_args = ['-Wl,--disable-new-dtags', '-Wl,-rpath,$ORIGIN' / modules_from_bin / 'libraries']
