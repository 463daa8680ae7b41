mapping_sources += files('fetch.c', 'format.c')
subdir('csv')
subdir('parquet')
