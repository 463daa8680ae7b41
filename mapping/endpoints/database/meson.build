if unixodbc.found()
  mapping_sources += files('columns.c', 'source.c')

  mapping_sources += files('target.c')
else
  mapping_sources += files('absent.c')
endif
