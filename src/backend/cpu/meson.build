preload_sources += files('context.c', 'ranges.c', 'spans.c', 'stacks.c')
