mapping_sources += files('check.c', 'plan.c')
mapping_sources += files('narrow.c')
