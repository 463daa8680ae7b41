mapping_sources += files('action.c', 'forward.c', 'publication.c', 'record.c', 'recover.c', 'table.c', 'transfer.c')
