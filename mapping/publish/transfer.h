/* Calls on stores that publishing is made of. None can be cancelled. */
#pragma once
#include "connectors/output.h"

/* A path in a store, with what finds that store again in another process. */
typedef struct {
    LgStore *store;   /* Borrowed. */
    char *connection; /* NULL for a file of this machine. */
    char *path;
} LgSpot;

void lg_spot_clear(LgSpot *spot);

/* As users write it. */
char *lg_spot_shown(const LgSpot *spot);

/* As lg_store_stat(), but where nothing is at `path` it succeeds and `*found` is NULL. */
gboolean lg_transfer_find(LgStore *store, const char *path, LgObject **found, GError **error);

/* Removes that version, unless it is gone already. */
gboolean lg_transfer_remove(LgStore *store, const LgObject *object, GError **error);

/* Writes the content of `object` at `to`, after that of `base`, which may be NULL. */
gboolean lg_transfer_copy(LgStore *store, const LgObject *object, const LgSpot *to, const LgObject *base,
                          const LgCommit *commit, GError **error);

/* Moves that version to `to`, which must be free, making folders. Where no rename can do it, it copies with `commit`
 * and removes. */
gboolean lg_transfer_move(LgStore *store, const LgObject *object, const LgSpot *to, const LgCommit *commit,
                          GError **error);

/* The SHA-256, in hex, of a range of that version. */
char *lg_transfer_digest(LgStore *store, const LgObject *object, uint64_t offset, uint64_t length, GError **error);
