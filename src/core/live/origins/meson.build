core_sources += files('shares.c', 'where.c')
