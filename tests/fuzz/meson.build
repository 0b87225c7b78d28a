# Any compiler checks the target; only scripts/fuzz, with clang, links it.
fuzz_target = static_library('fuzz_target', 'readers.cpp', include_directories: root_inc)

if meson.get_compiler('cpp').get_id() == 'clang'
  executable(
    'fuzz_readers',
    # The other reports would only lengthen the build.
    files('../../reports/callgrind.cpp', '../../reports/text.cpp'),
    link_whole: fuzz_target,
    link_args: '-fsanitize=fuzzer',
    dependencies: [profile_dep, fmt],
    build_by_default: false,
  )
endif
