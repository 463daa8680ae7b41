# Reading
mapping_sources += files(
  'cells.c', 'decode.c', 'evidence.c', 'infer.c', 'layout.c', 'read_options.c', 'reader.c', 'rows.c', 'scan.c',
  'settings.c', 'source_fields.c', 'source_types.c', 'spelling.c', 'split.c',
)

# Writing
mapping_sources += files('write_cells.c', 'write_layout.c', 'write_options.c', 'writer.c')
