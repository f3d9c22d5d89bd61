report_sources += files(
  'compare.c', 'diff.c', 'gates.c', 'intake.c', 'noise.c', 'pairing.c', 'runs.c', 'timing.c',
  'groups.c', 'total.c', 'unit.c',
)

subdir('write')
