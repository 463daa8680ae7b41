mapping_sources += files('action.c', 'forward.c', 'publication.c', 'record.c', 'recover.c', 'transfer.c')
