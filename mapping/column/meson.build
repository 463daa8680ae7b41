mapping_sources += files('arena.c', 'batch.c', 'column.c', 'context.c', 'cpu.c', 'rows.c', 'schema.c', 'type.c')
mapping_sources += files('keys.c', 'packed.c', 'widen.c')
