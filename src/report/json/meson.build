report_sources += files(
  'emit.c', 'fields.c', 'infer_waiting.c', 'read.c', 'read_ahead.c', 'read_kernel.c',
  'read_steps.c', 'scan.c', 'write.c', 'write_row.c', 'write_steps.c',
)
