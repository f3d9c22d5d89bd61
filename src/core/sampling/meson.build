core_sources += files('budget.c', 'crowding.c', 'estimate.c')
