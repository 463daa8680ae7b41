mapping_sources += files('checkpoint.c', 'log.c', 'log_actions.c', 'log_paths.c', 'protocol.c', 'schema.c')
mapping_sources += files('snapshot.c', 'values.c')
# One line for each part.
mapping_sources += files('transaction.c')
mapping_sources += files('deletions.c', 'projection.c', 'roaring.c', 'scan.c')
