preload_sources += files('tasks.c')
