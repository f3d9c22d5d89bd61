preload_sources += files('context.c')
