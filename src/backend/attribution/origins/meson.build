preload_sources += files('origin.c', 'pauses.c')
