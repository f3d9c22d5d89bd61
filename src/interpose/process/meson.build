preload_sources += files('endings.c', 'exec.c', 'libc.c', 'maths.c', 'signals.c', 'start.c')
maths_source = files('maths.c')
