# Never sanitized, since it may be preloaded ahead of a sanitizer's runtime.
shared_module(
  'opscope',
  'preload.c',
  name_prefix: '',
  c_args: '-D_GNU_SOURCE',
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'preload.map',
  link_depends: 'preload.map',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: module_dir / 'lua' / 'any',
)
