mapping_sources += files('check.c', 'plan.c', 'stored.c')
mapping_sources += files('narrow.c')
