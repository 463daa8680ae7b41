mapping_sources += files('preview.c', 'run.c', 'workers.c')
