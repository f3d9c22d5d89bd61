preload_sources += files(
  'file_lock.c',
  'identity.c',
  'outputs.c',
  'pattern.c',
  'reporter.c',
  'reports.c',
  'worker.c',
  'writer.c',
)
pattern_source = files('pattern.c')
