mapping_sources += files(
  'choices.c',
  'gather.c',
  'grouping.c',
  'merge.c',
  'moments.c',
  'percentiles.c',
  'table.c',
  'totals.c',
)
