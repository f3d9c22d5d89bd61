preload_sources += files('demangle.c')
preload_dependencies += cc.find_library('iberty', static: true)
