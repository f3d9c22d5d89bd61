report_sources += files('safe.c', 'shorten.c', 'simplify.c')
