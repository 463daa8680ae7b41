# Reading
mapping_sources += files(
  'header.c', 'header_text.c', 'layout.c', 'reader.c', 'rows.c', 'scan.c', 'settings.c', 'source_fields.c', 'source_types.c', 'split.c',
  'trial.c',
)

# Writing
mapping_sources += files('write_cells.c', 'write_layout.c', 'writer.c')
