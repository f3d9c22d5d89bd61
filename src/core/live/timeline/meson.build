core_sources += files('lanes.c', 'timeline.c')
