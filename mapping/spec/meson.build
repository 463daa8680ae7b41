mapping_sources += files('names.c', 'parameters.c')
