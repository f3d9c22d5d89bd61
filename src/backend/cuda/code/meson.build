preload_sources += files('image.c', 'provenance.c')
