mapping_sources += files('assign.c', 'fields.c', 'filter.c', 'step.c')
