report_sources += files('compare.c', 'diff.c', 'json.c', 'pairing.c', 'tables.c', 'timing.c')
