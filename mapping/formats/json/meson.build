# Reading
mapping_sources += files(
  'bytes.c', 'cut.c', 'frame.c', 'reader.c', 'record.c', 'rows.c',
  'shape.c', 'shape_text.c', 'source.c', 'split.c', 'syntax.c',
)

# Writing
mapping_sources += files('messages.c', 'print.c', 'writer.c')
