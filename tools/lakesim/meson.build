lakesim_sources = []
lakesim_dependencies = []
