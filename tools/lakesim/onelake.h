/* OneLake's rules. Workspaces are the folders at depth 1, items at depth 2, and an item's managed folders at depth 3.
 * In ADLS mode every check passes. */
#pragma once
#include "tools/lakesim/request.h"

/* The item that `path` lies in must exist. */
SimFault sim_onelake_check_item(SimRequest *request, const char *path);

/* Only what is inside a managed folder may change, and nothing in a Warehouse. */
SimFault sim_onelake_check_writable(SimRequest *request, const char *path);

/* Names the request's headers that OneLake ignores. */
void sim_onelake_reply_rejected(SimRequest *request);
