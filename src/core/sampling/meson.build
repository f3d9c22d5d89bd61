core_sources += files('budget.c', 'estimate.c')
