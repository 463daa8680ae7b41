connectors_dependencies = [common]
connectors = declare_dependency(
  link_with: static_library('connectors',
    files(
      'config.c', 'connection.c', 'output.c', 'setting.c', 'store.c',
      'auth/settings.c',
      'local/local.c', 'local/place.c', 'local/upload.c',
    ),
    implicit_include_directories: false, dependencies: connectors_dependencies),
  dependencies: connectors_dependencies,
)
