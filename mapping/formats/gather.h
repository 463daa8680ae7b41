/* Rows kept past their batch, so that a columnar format can make one row group or stripe of many small slices.
 * Threads: one at a time. */
#pragma once
#include "mapping/column/batch.h"

typedef struct {
    size_t size; /* About how many bytes the rows take as flat columns. */
    uint64_t n_rows;

    /* Private. */
    GArray *batches;
    LgContext store;
} LgGather;

void lg_gather_init(LgGather *gather, LgPool *pool);
void lg_gather_clear(LgGather *gather);
void lg_gather_reset(LgGather *gather); /* Forgets the rows. */

/* Copies the batch, nested values included. Its columns are LG_FLAT, LG_CONSTANT or LG_DICTIONARY. */
void lg_gather_add(LgGather *gather, LgContext *context, const LgBatch *batch);

size_t lg_gather_n_batches(const LgGather *gather);

/* Up to `n_columns` columns of a batch that was added, without origins. They borrow from `gather` and `arena`. Any
 * dictionary has an id. Threads: any, while nothing is added. */
LgBatch lg_gather_batch(const LgGather *gather, size_t index, size_t first_column, size_t n_columns, LgArena *arena);

/* Moves the rows of `from` to the end of `gather`. */
void lg_gather_take(LgGather *gather, LgGather *from);

/* Calls `task` once for each column, in rising order, and waits. Several threads share them if their `size` in bytes
 * is worth it. `context` is scratch. */
typedef void (*LgColumnTask)(size_t column, LgContext *context, void *data);
void lg_each_column(size_t n_columns, size_t size, LgPool *pool, LgColumnTask task, void *data);

/* Sizes for a file of so many leaf columns: a wide one needs larger groups, since each column of each has overheads. */
typedef struct {
    size_t alone; /* A slice with fewer bytes of values than this is gathered. */
    size_t full;  /* Gathered rows are written once their `size` reaches this. */
} LgGatherLimits;

LgGatherLimits lg_gather_limits(size_t n_leaves, const LgPool *pool);
