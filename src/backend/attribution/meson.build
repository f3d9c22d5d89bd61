preload_sources += files('nvtx_names.c', 'ranges.c', 'site.c', 'stacks.c')
