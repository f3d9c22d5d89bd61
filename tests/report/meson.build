report_samples = static_library('report_samples', files('main.c', 'sample.c'),
  dependencies: [report, check])

# -c accepts a locale that defines one category, and then exits with 1.
comma_locale = custom_target(input: 'comma.locale', output: 'comma',
  command: ['sh', '-c', 'localedef --quiet -c -i "$0" "./$1"; test -f "$1/LC_NUMERIC"',
            '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)

foreach name : ['category', 'failures', 'findings', 'first_screen', 'formats', 'merge', 'names', 'read', 'steps', 'view']
  test('report ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      link_whole: report_samples,
      dependencies: [report, check, name == 'failures' ? failing_allocator : []],
    ),
    env: name == 'failures' ? {'LOCPATH': meson.current_build_dir()} : {},
    suite: 'report',
  )
endforeach

fuzz_targets += {'report': {
  'sources': files('fuzz_report.c'),
  'dependencies': [report],
  'seeds': meson.current_source_dir() / 'samples',
}}
