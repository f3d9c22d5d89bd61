pattern_source = files('pattern.c')
maths_source = files('maths.c')
preload_sources += pattern_source + maths_source + files(
  'aside.c',
  'claim.c',
  'endings.c',
  'exec.c',
  'identity.c',
  'libc.c',
  'outputs.c',
  'reporter.c',
  'reports.c',
  'signals.c',
  'start.c',
  'writer.c',
)
