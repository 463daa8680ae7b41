if unixodbc.found()
  mapping_sources += files('source.c')

  mapping_sources += files('target.c')
else
  mapping_sources += files('absent.c')
endif
