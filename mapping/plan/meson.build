mapping_sources += files('check.c', 'plan.c')
