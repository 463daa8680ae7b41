mapping_sources += files('endpoint.c', 'location.c', 'names.c', 'parameters.c', 'spec.c', 'trigger.c')
