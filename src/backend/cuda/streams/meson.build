preload_sources += files(
  'exclusion.c',
  'idle.c',
  'ordering.c',
  'stream.c',
)
