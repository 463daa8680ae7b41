lakegate_sources = []
lakegate_dependencies = []
