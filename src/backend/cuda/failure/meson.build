preload_sources += files(
  'events.c',
  'fault.c',
  'hang.c',
  'marks.c',
  'suspects.c',
  'trail.c',
)
