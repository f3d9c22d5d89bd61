preload_sources += files('writer.c')
