/* What one run, check or preview shares: its stores, its memory and its means of being cancelled. */
#pragma once
#include "common/pool.h"
#include "mapping/spec/location.h"

typedef struct {
    LgPool *pool;
    GCancellable *cancel;
    GHashTable *stores; /* Private. */
} LgSession;

LgSession *lg_session_new(uint64_t memory, GCancellable *cancel);

/* The store that holds `location`, opened on first use and owned by the session. For the planning thread only. */
LgStore *lg_session_store(LgSession *session, const LgLocation *location, GError **error);

void lg_session_free(LgSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSession, lg_session_free)
