symbol_sources = files('demangle.c', 'elf_file.c', 'functions.c', 'objects.c')
iberty = cc.find_library('iberty', static: true)
preload_sources += symbol_sources
preload_dependencies += iberty
