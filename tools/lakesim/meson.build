lakesim_sources = files(
  'access.c', 'admin.c', 'assertion.c', 'auth.c', 'sas.c', 'blob_list.c', 'blob_write.c', 'blocks.c', 'body.c', 'commit.c',
  'conditions.c', 'crc64.c',
  'dfs_append.c', 'dfs_list.c', 'dfs_write.c', 'fault.c', 'filesystems.c', 'main.c',
  'flat.c', 'mishap.c', 'names.c', 'onelake.c',
  'properties.c', 'read.c', 'request.c', 'routes.c', 'server.c', 'settings.c', 'spool.c', 'stage.c',
  'store.c', 'token.c', 'walk.c',
)
lakesim_dependencies = [common, jansson, dependency('libmicrohttpd', version: '>=0.9.75'), dependency('libcrypto')]
