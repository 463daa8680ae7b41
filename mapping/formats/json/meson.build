# Reading
mapping_sources += files(
  'bytes.c', 'cut.c', 'frame.c', 'reader.c', 'record.c', 'rows.c',
  'shape.c', 'source.c', 'split.c', 'syntax.c',
)

# Writing
mapping_sources += files('print.c', 'writer.c')
