/* A tree of volumes served to the kernel through libfuse's low-level API. */
#pragma once
#include "fs/volume.h"

typedef struct LgFuse LgFuse;

/* Mounts `root`, which it borrows, on `directory`, and makes SIGINT, SIGTERM and SIGHUP end the serving. */
LgFuse *lg_fuse_new(LgNode *root, const char *directory, const char *options, GError **error);

/* Serves until unmounted or signalled, then unmounts and releases every handle. */
gboolean lg_fuse_serve(LgFuse *session, GError **error);

/* Makes the kernel look a name up again. It waits for the calls under way in `folder`. */
void lg_fuse_expire(LgFuse *session, LgNode *folder, const char *name);

void lg_fuse_free(LgFuse *session);
