mapping_sources += files('endpoint.c', 'location.c', 'names.c', 'parameters.c', 'source.c', 'spec.c', 'trigger.c')
