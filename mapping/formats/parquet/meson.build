mapping_sources += files(
  'bounds.c', 'dictionary.c', 'leaf.c', 'read_schema.c',
  'write_chunk.c', 'write_footer.c', 'write_group.c', 'write_thrift.c',
  'write_levels.c', 'write_schema.c', 'write_values.c', 'writer.c',
)
