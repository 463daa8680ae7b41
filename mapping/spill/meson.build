mapping_sources += files('file.c', 'merge.c', 'order.c', 'share.c', 'sorter.c', 'spill.c', 'tournament.c')
