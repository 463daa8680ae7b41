/* An account without a hierarchical namespace. A folder there is only a prefix, unless a marker blob was put on it. */
#pragma once
#include "tools/lakesim/store.h"

/* Whether `node` is a folder that is no blob. Always false in the other modes. */
bool sim_is_only_prefix(const char *path, const SimNode *node);

bool sim_has_children(const char *directory);

/* Removes the open blob or marker, and the prefixes that it alone kept. Call with the store locked. */
SimFault sim_flat_remove(const char *path, SimNode *node);
