python = find_program('python3')

# The pages are made from the commands' own help, so the two cannot disagree.
if meson.can_run_host_binaries()
  foreach name, command : {'opscope': opscope, 'pprof2cg': pprof2cg}
    custom_target(
      input: ['man_page.py', name + '.roff'],
      output: name + '.1',
      command: [python, '@INPUT@', command, meson.project_version()],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endforeach
endif

# bash-completion loads a file by the name of the command that is being typed.
install_data(
  ['completion.bash', 'completion.bash'],
  rename: ['opscope', 'pprof2cg'],
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
