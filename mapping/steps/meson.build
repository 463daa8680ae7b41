mapping_sources += files('assign.c', 'fields.c', 'filter.c', 'step.c')
mapping_sources += files('aggregate.c', 'distinct.c', 'grouped.c')
mapping_sources += files('rank.c', 'sort.c', 'sorting.c')
mapping_sources += files('blend.c', 'flatten.c', 'normalize.c', 'route.c', 'sequence.c', 'union.c')
