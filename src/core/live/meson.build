core_sources += files(
  'changes.c',
  'counter.c',
  'devices.c',
  'focus.c',
  'frames.c',
  'host.c',
  'kernels.c',
  'lock.c',
  'record.c',
  'scopes.c',
  'session.c',
  'snapshot.c',
)

subdir('activity')
subdir('origins')
subdir('timeline')
