report_sources = files(
  'csv.c',
  'derive.c',
  'folded.c',
  'json/emit.c',
  'json/fields.c',
  'json/read.c',
  'json/read_kernel.c',
  'json/scan.c',
  'json/write.c',
  'markdown.c',
  'merge.c',
  'merge_rows.c',
  'overview.c',
  'prometheus.c',
  'read_ahead.c',
  'report.c',
  'safe.c',
  'save.c',
  'shorten.c',
  'text/details.c',
  'text/layout.c',
  'text/sections.c',
  'text/text.c',
  'text/tree.c',
  'tidy.c',
  'trace.c',
  'units.c',
  'view.c',
)

subdir('html')
subdir('diff')

report_library = static_library('ktrace_report', report_sources,
  dependencies: [core, json_c],
  gnu_symbol_visibility: 'hidden',
)
report = declare_dependency(link_with: report_library, dependencies: [core, json_c])
