/* OneLake's rules. Workspaces are the folders at depth 1, items at depth 2, and an item's managed folders at depth 3.
 * A symbolic link is a GUID's alias at depths 1 and 2, and a shortcut deeper down. In the other modes every check
 * passes. */
#pragma once
#include "tools/lakesim/request.h"

/* The item that `path` lies in must exist. */
SimFault sim_onelake_check_item(SimRequest *request, const char *path);

/* Only what is inside a managed folder may change, and nothing in a read-only item. */
SimFault sim_onelake_check_writable(SimRequest *request, const char *path);

/* Names the request's headers that OneLake ignores. */
void sim_onelake_reply_rejected(SimRequest *request);

/* Rewrites the item's type in `path` to the case that its folder has. */
void sim_onelake_match_type(char *path);

/* Listings show workspaces by name, and items in the form that their workspace was asked for in. */
bool sim_onelake_hides(const char *path);

bool sim_is_shortcut(const char *path, const SimNode *node);
