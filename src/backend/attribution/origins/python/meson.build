preload_sources += files('files.c', 'frames.c', 'memory.c', 'places.c', 'runtime.c', 'stacks.c')
