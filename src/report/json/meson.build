report_sources += files('emit.c', 'fields.c', 'infer_waiting.c', 'read.c', 'read_ahead.c', 'read_kernel.c', 'scan.c',
  'write.c')
