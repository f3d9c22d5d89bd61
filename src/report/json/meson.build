report_sources += files('emit.c', 'fields.c', 'read.c', 'read_ahead.c', 'read_kernel.c', 'scan.c',
  'write.c')
