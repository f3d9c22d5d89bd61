preload_sources += files(
  'calibrate.c',
  'context.c',
  'driver.c',
  'event_pair.c',
  'exclusion.c',
  'function.c',
  'gate.c',
  'launch.c',
  'shape_cache.c',
  'source.c',
  'teardown.c',
)

subdir('graph')
