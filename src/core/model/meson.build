core_sources += files('filter.c', 'histogram.c', 'notes.c', 'options.c', 'profile.c', 'stats.c')
