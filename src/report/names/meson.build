report_sources += files('category.c', 'gist.c', 'safe.c', 'shorten.c', 'simplify.c')
