# Folders that come before this one add their libFuzzer targets:
#
#   fuzz_targets += {'NAME': {
#     'sources': files('fuzz_NAME.c'),    # Defines LLVMFuzzerTestOneInput.
#     'dependencies': [core],
#     'seeds': meson.current_source_dir() / 'seeds',    # A folder of inputs to start from.
#   }}
#
# `scripts/fuzz [SECONDS [NAME...]]` builds them with clang and runs them. Other builds only compile
# them, so that the compiler and the linter see them.

fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
foreach name, target : fuzz_targets
  if fuzzing
    program = executable('fuzz_' + name, target['sources'],
      dependencies: target['dependencies'], link_args: '-fsanitize=fuzzer')
    corpus = meson.current_build_dir() / 'corpus' / name
    run_command('mkdir', '-p', corpus, check: true)
    test(name, program, args: [corpus, target['seeds']], suite: 'fuzz', timeout: 0)
  else
    static_library('fuzz_' + name, target['sources'], dependencies: target['dependencies'])
  endif
endforeach
