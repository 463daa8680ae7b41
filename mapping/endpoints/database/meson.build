if unixodbc.found()
  mapping_sources += files('columns.c', 'source.c', 'source_cells.c', 'source_filter.c', 'source_query.c',
                           'source_reader.c', 'source_select.c')

  mapping_sources += files('load.c', 'target.c', 'target_columns.c', 'target_ddl.c', 'target_examine.c')
  mapping_sources += files('target_merge.c', 'target_rows.c', 'target_sql.c', 'target_stage.c', 'target_values.c')
else
  mapping_sources += files('absent.c')
endif
