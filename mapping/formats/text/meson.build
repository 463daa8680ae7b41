mapping_sources += files(
  'cells.c', 'decode.c', 'evidence.c', 'expand.c', 'infer.c', 'read_options.c', 'spelling.c', 'write_options.c',
)
mapping_sources += files('carry.c', 'lines.c', 'print_cells.c', 'printer.c', 'quick_cells.c', 'wide_doubles.c')
