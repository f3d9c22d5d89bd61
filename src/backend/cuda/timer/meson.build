preload_sources += files(
  'calibrate.c',
  'event_pair.c',
  'fan_out.c',
  'stamps.c',
  'stopwatch.c',
  'timer.c',
)
