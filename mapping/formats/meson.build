mapping_sources += files('codec.c', 'compressed.c', 'display.c', 'fetch.c', 'format.c', 'gather.c')
mapping_dependencies += cc.find_library('snappy', has_headers: 'snappy-c.h')
mapping_dependencies += [dependency('libisal'), dependency('libzstd')]
subdir('text')
subdir('csv')
subdir('parquet')
