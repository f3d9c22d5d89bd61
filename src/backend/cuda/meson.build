preload_sources += files(
  'bypass.c',
  'context.c',
  'driver.c',
  'function.c',
  'launch.c',
  'lifetime.c',
  'shape_cache.c',
  'source.c',
  'waits.c',
)

subdir('code')
subdir('timer')
subdir('streams')
subdir('copy')
subdir('graph')
subdir('failure')
