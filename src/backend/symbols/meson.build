preload_sources += files('demangle.c', 'elf_file.c', 'functions.c', 'objects.c')
preload_dependencies += cc.find_library('iberty', static: true)
