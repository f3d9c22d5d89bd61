report_sources += files('prometheus.c', 'series.c', 'step_metrics.c')
