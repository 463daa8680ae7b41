mapping_sources += files('flow.c', 'preview.c', 'remarks.c', 'run.c', 'workers.c')
