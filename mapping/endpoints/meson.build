mapping_sources += files('session.c', 'source.c', 'target.c')
mapping_sources += files('copy.c', 'parallel.c', 'paths.c', 'source_archive.c', 'source_ledger.c', 'source_listing.c')
mapping_sources += files('source_partitions.c', 'source_pattern.c', 'source_reader.c', 'source_trial.c')
