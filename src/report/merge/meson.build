report_sources += files('merge.c', 'rows.c', 'steps.c', 'sums.c')
