/* What a merge makes of each batch of rows. Stored batches have all of the target's columns, read or not.
 * Threads: any, each with its own LgMergeWorker. Failures go to its context. */
#pragma once
#include "mapping/endpoints/delta/target.h"
#include "mapping/endpoints/merge/changes.h"

typedef struct {
    atomic_size_t inserted, updated, deleted;
} LgMergeCounts;

typedef struct {
    const LgChanges *changes;
    LgContext context;
    LgEncoder *encoder; /* Of the target's `files`. */
    bool has_rows;      /* The encoder was given some. */
    LgMergeCounts *counts;
} LgMergeWorker;

typedef enum { LG_UNTOUCHED = 0, LG_MAYBE_TOUCHED = 1, LG_TOUCHED = 2 } LgTouch;

/* What lg_merge_inspect() needs of each column: the keys, newest_by and history; with `compares`, all that are fed. */
LgNeed *lg_merge_needs(const LgMergeColumns *columns, bool compares);

/* Whether the merge changes any of these rows. With `compares` it is sure. Sets `is_met` in the changes that match. */
LgTouch lg_merge_inspect(LgMergeWorker *worker, LgBatch *stored, bool compares);

/* Encodes what becomes of these rows. Sets `is_met` too. */
void lg_merge_rewrite(LgMergeWorker *worker, LgBatch *stored);

/* Encodes those of up to a batch of changes that are new. Call once every stored row that they match has been met. */
void lg_merge_insert(LgMergeWorker *worker, LgChange *const *changes, size_t count);
