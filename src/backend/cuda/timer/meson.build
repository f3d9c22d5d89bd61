preload_sources += files(
  'calibrate.c',
  'event_pair.c',
  'stamps.c',
  'stopwatch.c',
  'timer.c',
)
