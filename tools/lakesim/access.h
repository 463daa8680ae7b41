/* Owners, permissions and ACLs. They are kept and shown, but grant and deny nothing. */
#pragma once
#include "tools/lakesim/request.h"

typedef struct {
    const char *owner, *group, *acl; /* Borrowed from the node. */
    char permissions[11];
} SimAccess;

SimAccess sim_access(const SimNode *node);

/* For a new file or directory at the request's path. */
SimFault sim_take_first_access(SimRequest *request, bool is_directory, GHashTable *attributes);

/* Applies x-ms-owner, x-ms-group, and x-ms-permissions or x-ms-acl to the request's node. */
SimFault sim_change_access(SimRequest *request);

void sim_reply_access(SimRequest *request, bool with_acl);
