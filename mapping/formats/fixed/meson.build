mapping_sources += files('cut.c', 'pad.c', 'widths.c')
