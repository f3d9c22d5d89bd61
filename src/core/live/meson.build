core_sources += files(
  'devices.c',
  'focus.c',
  'frames.c',
  'kernels.c',
  'pace.c',
  'record.c',
  'scopes.c',
  'session.c',
  'snapshot.c',
  'tally.c',
  'timeline.c',
)
