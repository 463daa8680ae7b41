/* What the routes do. By the time one is called, the table in routes.c has seen to whatever its row asks for.
 * An operation named `expect` runs before the body arrives, and says where it goes. */
#pragma once
#include "tools/lakesim/request.h"

typedef SimFault SimOperation(SimRequest *request);

/* filesystems.c */
SimOperation sim_get_account, sim_create_filesystem, sim_get_filesystem, sim_delete_filesystem;
/* read.c */
SimOperation sim_read, sim_get_properties, sim_get_status, sim_get_metadata, sim_get_access;
/* blob_list.c */
SimOperation sim_list_containers, sim_list_blobs;
/* blob_write.c */
SimOperation sim_expect_blob, sim_put_blob, sim_copy_blob, sim_set_metadata, sim_set_content_headers, sim_delete_blob;
/* blocks.c */
SimOperation sim_expect_block, sim_put_block, sim_put_block_list, sim_get_block_list;
/* dfs_list.c */
SimOperation sim_list_filesystems, sim_list_paths;
/* dfs_write.c */
SimOperation sim_create_file, sim_create_directory, sim_rename, sim_delete_path, sim_set_properties, sim_set_access;
/* dfs_append.c */
SimOperation sim_expect_append, sim_append, sim_flush;
/* token.c */
SimOperation sim_issue_token, sim_issue_host_token;
/* admin.c */
SimOperation sim_show_stats, sim_reset_stats, sim_show_endpoints, sim_set_switches;

/* Joins SimExtents as sim_spool_assemble does, with the store's lock let go meanwhile. Then checks the request's
 * conditions again and makes them the file at its path. With `same_file`, no other version may be replaced. */
SimFault sim_commit(SimRequest *request, SimSpool *spool, GArray *extents, GHashTable *attributes, bool same_file);

/* Opens the source of a rename or copy, given as an encoded URL path, and checks the conditions on it. */
SimFault sim_open_source(SimRequest *request, const char *encoded, char **path, SimNode *source);
