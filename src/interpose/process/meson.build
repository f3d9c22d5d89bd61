preload_sources += files()
