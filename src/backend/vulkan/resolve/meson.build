preload_sources += files('pending.c', 'readback.c', 'run.c', 'waits.c')
