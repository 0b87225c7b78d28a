import('fs').copyfile('sitecustomize.py', install: true, install_dir: python_dir / 'boot')

# Never sanitized, since it may be preloaded ahead of a sanitizer's runtime.
shared_module(
  'preload',
  'preload.c',
  name_prefix: '',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: python_dir / 'boot',
)
