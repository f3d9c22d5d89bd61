preload_sources += files(
  'calibrate.c',
  'stamps.c',
  'stopwatch.c',
  'timer.c',
)
