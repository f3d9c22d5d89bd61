core_sources += files('activity.c', 'builds.c', 'failure.c', 'filter.c', 'fold.c', 'histogram.c', 'notes.c', 'options.c',
  'origins.c', 'profile.c', 'scope_name.c', 'stats.c')
