preload_sources += files('ranges.c', 'site.c', 'stacks.c')
