subdir('connectors')
subdir('fs')
subdir('mapping')
subdir('writers')
