core_suites = ['limits', 'map', 'options', 'session', 'stats']
# The simulations have one thread, and take minutes under ThreadSanitizer.
if get_option('b_sanitize') != 'thread'
  core_suites += 'sampling'
endif

foreach name : core_suites
  test(name,
    executable('test_' + name, 'test_' + name + '.c', 'support.c',
      dependencies: [core, check],
      link_args: '-Wl,--wrap=clock_gettime',
    ),
    suite: 'core',
    timeout: 120,
  )
endforeach

fuzz_targets += {'options': {
  'sources': files('fuzz_options.c'),
  'dependencies': [core],
  'seeds': meson.current_source_dir() / 'seeds',
}}
