mapping_sources += custom_target(
  input: 'orc.proto',
  output: ['orc.pb-c.c', 'orc.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
mapping_sources += files(
  'read_column.c', 'read_file.c', 'read_runs.c', 'read_slices.c', 'read_statistics.c', 'read_stream.c',
  'read_stripe.c', 'read_types.c', 'read_values.c', 'reader.c',
  'write_column.c', 'write_footer.c', 'write_runs.c', 'write_statistics.c', 'writer.c',
)
mapping_dependencies += dependency('libprotobuf-c')
