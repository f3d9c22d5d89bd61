preload_sources += files('image.c', 'origin.c')
