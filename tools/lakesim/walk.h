/* One page of a listing, in the service's order: by name, a directory just before its contents. Call unlocked. */
#pragma once
#include "tools/lakesim/request.h"

typedef struct {
    const char *directory; /* A path in the store; "." lists the filesystems. */
    const char *prefix;    /* Only the directory's entries whose names begin with this. May be NULL. */
    const char *from;      /* The first path wanted, relative to the directory. May be NULL. */
    bool recursive;
    const char *token_parameter, *size_parameter; /* What this API calls the continuation and the page size. */
    void (*show)(SimRequest *request, const char *path, const SimNode *node);
} SimWalk;

/* Calls `show` for each entry of the page. `token` is set if there is more. A missing directory has no entries. */
SimFault sim_walk(SimRequest *request, const SimWalk *walk, char **token);
