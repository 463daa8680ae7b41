fs_sources = files('node.c', 'volume.c')
fs_dependencies = [common, dependency('fuse3', version: '>=3.12'), get_variable('connectors', [])]

subdir('control') # Adds to both lists.

fs = declare_dependency(
  link_with: static_library('fs', fs_sources, implicit_include_directories: false, dependencies: fs_dependencies),
  dependencies: fs_dependencies,
)
