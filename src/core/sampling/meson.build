core_sources += files('budget.c', 'crowding.c', 'estimate.c', 'first_calls.c')
