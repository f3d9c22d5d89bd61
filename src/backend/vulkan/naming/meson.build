naming_sources = files('arrays.c', 'compiled.c', 'describe.c', 'names.c', 'passes.c', 'rows.c',
  'shader.c', 'spirv.c', 'variants.c')
preload_sources += naming_sources
