core_suites = ['crowding', 'first_calls', 'lanes', 'limits', 'map', 'options', 'races',
  'session', 'stats']
# The simulations have one thread, and take minutes under ThreadSanitizer.
if get_option('b_sanitize') != 'thread'
  core_suites += 'sampling'
endif

foreach name : core_suites
  wrapped = ['clock_gettime']
  if name == 'races'
    wrapped += ['kt_core_lock', 'kt_core_unlock', 'kt_copy_begin', 'kt_copy_end',
                'kt_counter_read', 'kt_counter_reset']
  endif
  test(name,
    executable('test_' + name, 'test_' + name + '.c', 'support.c',
      dependencies: [core, check],
      link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    ),
    suite: 'core',
    timeout: 120,
  )
endforeach

foreach name : ['activity', 'hidden_cost', 'steps']
  test(name,
    executable('test_' + name, 'test_' + name + '.c', 'program.c', 'support.c',
      dependencies: [core, check],
      link_args: '-Wl,--wrap=clock_gettime',
    ),
    suite: 'core',
    timeout: 120,
  )
endforeach

if get_option('b_sanitize') == 'none' # It is arithmetic on millions of launches.
  test('total_gate',
    executable('test_total_gate', 'test_total_gate.c', 'support.c',
      dependencies: [core, report, check],
      link_args: '-Wl,--wrap=clock_gettime',
    ),
    suite: 'core',
    timeout: 120,
  )
endif

test('host_time',
  executable('test_host_time', 'test_host_time.c', 'support.c',
    '../../src/backend/attribution/open_ranges.c', '../../src/backend/attribution/ranges.c',
    dependencies: [core, check],
    link_args: '-Wl,--wrap=clock_gettime',
  ),
  suite: 'core',
)

executable('timer_threads', 'timer_threads.c',
  include_directories: includes,
  dependencies: [cc.find_library('dl'), dependency('threads')],
)

fuzz_targets += {'options': {
  'sources': files('fuzz_options.c'),
  'dependencies': [core],
  'seeds': meson.current_source_dir() / 'seeds',
}}
