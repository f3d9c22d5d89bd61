report_sources += files(
  'compare.c', 'diff.c', 'gates.c', 'groups.c', 'intake.c', 'noise.c', 'pairing.c', 'runs.c',
  'summary.c', 'timing.c', 'total.c', 'unit.c',
)

subdir('write')
