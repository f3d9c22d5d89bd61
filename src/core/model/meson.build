core_sources += files('builds.c', 'filter.c', 'fold.c', 'histogram.c', 'notes.c', 'options.c',
  'profile.c', 'scope_name.c', 'stats.c')
