unixodbc = dependency('odbc', required: get_option('odbc'))
if unixodbc.found()
  connectors_dependencies += unixodbc.partial_dependency(compile_args: true)
  odbc_sources = files('dialect.c', 'fetch.c', 'library.c', 'reading.c', 'secrets.c', 'session.c', 'table.c')
  odbc_sources += files('insert.c', 'write_rules.c')
else
  odbc_sources = files('absent.c')
endif
