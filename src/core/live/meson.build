core_sources += files(
  'changes.c',
  'counter.c',
  'devices.c',
  'focus.c',
  'frames.c',
  'kernels.c',
  'launch_rate.c',
  'lock.c',
  'record.c',
  'scopes.c',
  'session.c',
  'snapshot.c',
)

subdir('origins')
subdir('timeline')
