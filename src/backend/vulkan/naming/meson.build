preload_sources += files('describe.c', 'rows.c', 'shader.c', 'spirv.c')
