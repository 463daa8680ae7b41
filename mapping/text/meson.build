# Text to values
mapping_sources += files('parse_number.c', 'parse_time.c', 'utf8.c', 'zone.c')

# Values to text

# Date formats
mapping_sources += files('print.c', 'print_many.c', 'print_real.c', 'print_wide.c')
mapping_sources += files('date_format.c')
