extras_dir = python_dir / '_opscope_extras'
foreach name : ['__init__.py', 'notebook.py', 'recording.py', 'window.py']
  import('fs').copyfile(name, install: true, install_dir: extras_dir)
endforeach

# The way from this folder to the installed command.
configure_file(
  output: 'command',
  command: ['echo', '../..' / bin_from_modules / 'opscope'],
  capture: true,
  install_dir: extras_dir,
)
