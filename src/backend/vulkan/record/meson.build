preload_sources += files('buffers.c', 'commands.c', 'groups.c', 'operations.c', 'passes.c',
  'rays.c', 'replay.c', 'submit.c', 'timestamps.c', 'transfers.c')
