/* What one run, check or preview shares: its stores, its memory, its clock and its means of being cancelled.
 * Threads: any thread may make any call. */
#pragma once
#include "common/pool.h"
#include "mapping/jobs/run.h"
#include "mapping/jobs/saved.h"
#include "mapping/spec/location.h"

typedef struct {
    const LgConfig *config;
    GCancellable *cancel;
    LgRun *run;         /* NULL for a check or a preview, which change nothing. */
    LgSaved *saved;     /* Owned. */
    GDateTime *started; /* Owned. In the spec's time zone. */
    LgPool *pool;       /* Owned. */

    /* Private. */
    GMutex lock;
    GHashTable *stores;
} LgSession;

LgSession *lg_session_new(const LgConfig *config, LgRun *run, uint64_t memory, GCancellable *cancel);

/* The store that holds `location`, opened on first use and owned by the session. */
LgStore *lg_session_store(LgSession *session, const LgLocation *location, GError **error);

void lg_session_free(LgSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSession, lg_session_free)
