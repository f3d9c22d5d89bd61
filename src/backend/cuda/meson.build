preload_sources += files(
  'context.c',
  'driver.c',
  'exclusion.c',
  'function.c',
  'launch.c',
  'lifetime.c',
  'ordering.c',
  'shape_cache.c',
  'source.c',
  'stream.c',
  'waits.c',
)

subdir('timer')
subdir('graph')
