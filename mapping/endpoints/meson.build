mapping_sources += files('session.c', 'source.c', 'target.c')
