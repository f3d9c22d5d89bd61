report_sources += files('details.c', 'layout.c', 'ranks.c', 'rows.c', 'step_tables.c', 'summary.c',
  'text.c', 'tree.c', 'work.c')
