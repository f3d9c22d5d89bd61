report_sources += files('findings.c', 'stored_steps.c', 'straggler.c')
