fs_sources = files(
  'mount.c', 'node.c', 'top.c', 'volume.c',
  'fuse/attributes.c', 'fuse/files.c', 'fuse/folders.c', 'fuse/names.c', 'fuse/requests.c', 'fuse/session.c',
  'lake/attributes.c', 'lake/catalog.c', 'lake/claim.c', 'lake/commit.c', 'lake/draft.c', 'lake/files.c',
  'lake/folders.c', 'lake/lake.c', 'lake/link.c', 'lake/names.c', 'lake/reader.c', 'lake/resources.c', 'lake/sender.c',
  'lake/staging.c', 'lake/versions.c',
  'lake/record.c', 'lake/replay.c', 'lake/staged.c',
  'lake/itinerary.c', 'lake/walks.c',
)
fs_sources += files('fuse/surplus.c', 'lake/container.c')
fs_sources += files('lake/mirror.c', 'lake/siblings.c', 'lake/trail.c')
fs_sources += files('backlog/backlog.c', 'backlog/deliver.c', 'backlog/order.c', 'backlog/overlay.c', 'backlog/queue.c')
fs_sources += files('backlog/refusals.c')
fs_dependencies = [common, dependency('fuse3', version: '>=3.14'), connectors]

subdir('control') # Adds to both lists.

fs = declare_dependency(
  link_with: static_library('fs', fs_sources, implicit_include_directories: false, dependencies: fs_dependencies),
  dependencies: fs_dependencies,
)
