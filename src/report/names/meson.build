report_sources += files('category.c', 'safe.c', 'shorten.c', 'simplify.c')
