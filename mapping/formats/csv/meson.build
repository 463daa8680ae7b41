# Reading
mapping_sources += files('read_options.c')

# Writing
mapping_sources += files('write_options.c')
