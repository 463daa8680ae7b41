mapping_sources += files('codec.c', 'display.c', 'fetch.c', 'format.c')
mapping_dependencies += cc.find_library('snappy', has_headers: 'snappy-c.h')
subdir('csv')
subdir('parquet')
