report_sources += files('csv.c', 'folded.c', 'headlines.c', 'markdown.c', 'run_facts.c',
  'sentence.c', 'trace.c')

subdir('prometheus')
subdir('text')
subdir('html')
