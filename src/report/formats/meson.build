report_sources += files('csv.c', 'folded.c', 'markdown.c', 'overview.c', 'prometheus.c', 'trace.c')

subdir('text')
subdir('html')
