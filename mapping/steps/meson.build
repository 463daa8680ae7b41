mapping_sources += files('assign.c', 'fields.c', 'filter.c', 'step.c')
mapping_sources += files('rank.c', 'sort.c', 'sorting.c')
