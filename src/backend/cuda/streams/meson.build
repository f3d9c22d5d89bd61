preload_sources += files(
  'exclusion.c',
  'idle.c',
  'ordering.c',
  'orphans.c',
  'stream.c',
)
