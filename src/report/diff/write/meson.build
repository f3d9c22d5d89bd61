report_sources += files('grid.c', 'json.c', 'tables.c')
