mapping_sources += files('step.c')
