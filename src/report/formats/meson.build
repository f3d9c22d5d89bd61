report_sources += files('csv.c', 'folded.c', 'markdown.c', 'overview.c', 'trace.c')

subdir('prometheus')
subdir('text')
subdir('html')
