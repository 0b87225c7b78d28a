# Any compiler checks the target; only scripts/fuzz, with clang, links it.
fuzz_target = static_library('fuzz_target', 'readers.cpp', include_directories: root_inc)

if meson.get_compiler('cpp').get_id() == 'clang'
  executable(
    'fuzz_readers',
    link_whole: fuzz_target,
    link_args: '-fsanitize=fuzzer',
    dependencies: reports_dep,
    build_by_default: false,
  )
endif

executable('fuzz_memory', 'memory.cpp', dependencies: remote_dep, override_options: test_options)
