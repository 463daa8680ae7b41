mapping_sources += files('fetch.c')
subdir('csv')
subdir('parquet')
