mapping_sources += files(
  'bounds.c', 'leaf.c', 'reuse.c',
  'write_chunk.c', 'write_footer.c', 'write_group.c', 'write_thrift.c',
  'write_levels.c', 'write_schema.c', 'write_values.c', 'writer.c',
)
mapping_sources += files(
  'read_bounds.c', 'read_chunk.c', 'read_convert.c', 'read_footer.c',
  'read_group.c', 'read_leaf.c', 'read_nested.c', 'read_page.c', 'read_runs.c',
  'read_schema.c', 'read_thrift.c', 'read_types.c', 'read_values.c', 'read_whole.c', 'reader.c',
)
