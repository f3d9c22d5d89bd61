report_sources += files('findings.c', 'largest_nodes.c', 'overview.c',
  'stored_steps.c', 'straggler.c', 'time_split.c')
