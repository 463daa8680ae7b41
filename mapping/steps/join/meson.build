mapping_sources += files('bounds.c', 'intake.c', 'join.c', 'joiner.c', 'lookup.c', 'output.c', 'overflow.c', 'table.c')
