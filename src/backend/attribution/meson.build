preload_sources += files('nvtx_names.c', 'nvtx_payloads.c', 'open_ranges.c',
  'ranges.c', 'site.c', 'stacks.c')

subdir('origins')
