mapping_sources += files('changes.c', 'columns.c', 'writer.c')
