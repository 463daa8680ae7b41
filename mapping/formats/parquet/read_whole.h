/* A flat field of one row group, which the reader leaves for a Parquet writer to take whole: what the `values` of an
 * LG_STORED column point to. Its group is one slice. Threads: any. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/formats/parquet/read_chunk.h"

typedef struct {
    LgFooter *footer; /* A copy that outlives the slice needs a reference. */
    LgPagesSource source;
    uint64_t n_rows, batch_rows;
    size_t field;
    LgRange place;
    const char *fetched; /* The bytes of `place`, until the slice is freed. NULL for a local file. */
    bool is_large;       /* The group is too large for a worker to hold. Then the file is local. */
} LgWholeChunk;

/* The bytes of `place`, padded. */
GBytes *lg_whole_chunk_fetch(const LgWholeChunk *whole, GError **error);

/* Gives all the rows in those bytes to `take`, in batches of one column, until the context is stopped. Resets its
 * arena. */
typedef void (*LgTakeBatch)(const LgBatch *batch, LgContext *context, void *data);
void lg_whole_chunk_decode(const LgWholeChunk *whole, GBytes *bytes, LgContext *context, LgTakeBatch take, void *data);
