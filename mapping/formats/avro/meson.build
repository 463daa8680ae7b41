mapping_sources += files(
  'container.c', 'decimal.c', 'decode.c', 'encode.c', 'logical.c', 'preset.c', 'reader.c',
  'scalar.c', 'schema.c', 'split.c', 'write_schema.c', 'writer.c',
)
