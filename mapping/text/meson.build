# Text to values

# Values to text

# Date formats
