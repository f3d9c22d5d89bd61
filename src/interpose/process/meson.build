preload_sources += files('endings.c', 'exec.c', 'libc.c', 'signals.c', 'start.c')
