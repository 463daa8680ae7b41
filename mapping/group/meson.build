mapping_sources += files(
  'choices.c',
  'gather.c',
  'grouping.c',
  'held.c',
  'merge.c',
  'moments.c',
  'percentiles.c',
  'shape.c',
  'table.c',
  'totals.c',
  'twins.c',
)
