preload_sources += files(
  'bypass.c', 'context.c',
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

subdir('code')
subdir('timer')
subdir('graph')
