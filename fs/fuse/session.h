/* A tree of volumes served to the kernel through libfuse's low-level API. */
#pragma once
#include "fs/volume.h"

typedef struct LgSession LgSession;

/* Mounts `root`, which it borrows, on `directory`, and makes SIGINT, SIGTERM and SIGHUP end the serving. */
LgSession *lg_session_new(LgNode *root, const char *directory, const char *options, GError **error);

/* Serves until unmounted or signalled, then unmounts and releases every handle. */
gboolean lg_session_serve(LgSession *session, GError **error);

/* Makes the kernel look a name up again. It waits for the calls under way in `folder`. */
void lg_session_expire(LgSession *session, LgNode *folder, const char *name);

void lg_session_free(LgSession *session);
