/* Packed rows, gathered by key in the order that they came. They are held in memory up to a share of the budget, and
 * past it in a file under state_dir that has no name, so that a crash leaves nothing.
 * Threads: one at a time while rows are added; after that, any may read. */
#pragma once
#include "common/buffer.h"
#include "mapping/endpoints/session.h"

#define LG_MAX_GROUPS 100000

typedef struct {
    const char *held; /* NULL once spilled. */
    uint64_t offset;  /* In the spill file. */
    size_t length;    /* Of whole rows. */
} LgExtent;

typedef struct {
    GBytes *key;     /* A packed row of text. */
    GArray *extents; /* LgExtent */
    guint n_spilled; /* The first so many. */
} LgGroup;

/* Neighbouring rows that have one key. */
typedef struct {
    GBytes *key;
    size_t length;
} LgKeyedRun;

typedef struct {
    GPtrArray *all; /* LgGroup, in order of first appearance. */

    /* Private. */
    LgSession *session;
    GHashTable *by_key;
    GPtrArray *blocks; /* GBytes: what the held extents point into. */
    size_t held_bytes;
    int spill;
    uint64_t spill_size;
} LgGroups;

LgGroups *lg_groups_new(LgSession *session);

/* `runs`, of LgKeyedRun, lie one after another in `rows`. */
gboolean lg_groups_add(LgGroups *groups, GBytes *rows, const GArray *runs, GError **error);

/* Appends an extent's rows to `out`. */
gboolean lg_groups_read(const LgGroups *groups, const LgExtent *extent, LgBuffer *out, GError **error);

void lg_groups_free(LgGroups *groups);
