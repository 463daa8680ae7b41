/* How OneLake names its hosts, workspaces and items. */
#pragma once
#include "common/error.h"

#define LG_ONELAKE_DOMAIN "fabric.microsoft.com"

/* The URL of `api`, "dfs" or "blob": on a workspace's private link, in a region, or (both NULL) the global one. */
char *lg_onelake_endpoint(const char *api, const char *region, const char *workspace_id);

/* `location`, workspace[/item[/...]], with ".Lakehouse" after an item's name that has no type. */
char *lg_onelake_complete(const char *location);

/* Why the workspace and item in `location` cannot name anything together, or NULL if they can. */
const char *lg_onelake_flaw(const char *location);
