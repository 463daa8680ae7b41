mapping_sources += files('display.c', 'fetch.c', 'format.c')
subdir('csv')
subdir('parquet')
