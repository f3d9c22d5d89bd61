preload_sources += files('buffers.c', 'commands.c', 'groups.c', 'submit.c', 'timestamps.c')
