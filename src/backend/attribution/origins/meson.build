preload_sources += files('origin.c')
