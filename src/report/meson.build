report_sources = files('derive.c', 'destination.c', 'groups.c', 'report.c', 'save.c', 'units.c', 'view.c')

subdir('names')
subdir('analysis')
subdir('json')
subdir('failure')
subdir('origins')
subdir('formats')
subdir('merge')
subdir('diff')

report_library = static_library('ktrace_report', report_sources,
  dependencies: [core, json_c],
  gnu_symbol_visibility: 'hidden',
)
report = declare_dependency(link_with: report_library, dependencies: [core, json_c])
