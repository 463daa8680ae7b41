# Text to values
mapping_sources += files('parse_number.c', 'parse_time.c')

# Values to text

# Date formats
