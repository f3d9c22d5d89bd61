core_sources += files(
  'idle.c',
  'journal.c',
  'ledger.c',
  'period.c',
  'queues.c',
  'step_names.c',
  'steps.c',
  'submits.c',
  'summary.c',
)
