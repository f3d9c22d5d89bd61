report_sources += files('merge.c', 'rows.c', 'sums.c')
