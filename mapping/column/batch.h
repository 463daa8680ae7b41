/* Up to LG_BATCH_ROWS rows on their way through a mapping. Lives until its worker's arena is reset. */
#pragma once
#include "mapping/column/column.h"

/* Where a row came from: which input, and which line (from 1) of it. */
typedef uint64_t LgOrigin;

#define LG_ORIGIN_LINE_BITS 40

static inline LgOrigin lg_origin(size_t input, uint64_t line) {
    return (uint64_t)input << LG_ORIGIN_LINE_BITS | line;
}

static inline size_t lg_origin_input(LgOrigin origin) {
    return origin >> LG_ORIGIN_LINE_BITS;
}

static inline uint64_t lg_origin_line(LgOrigin origin) {
    return origin & (((uint64_t)1 << LG_ORIGIN_LINE_BITS) - 1);
}

typedef struct {
    size_t n_rows, n_columns;
    LgColumn *columns; /* One for each field of the schema. */
    const LgOrigin *origins;
} LgBatch;

/* The values of a column, LG_FLAT. A text source's cells are read now, if this is the first call to need them. */
static inline const LgColumn *lg_batch_values(LgContext *context, LgBatch *batch, size_t column) {
    lg_column_flatten(context, &batch->columns[column], batch->n_rows);
    return &batch->columns[column];
}

/* The batch that has row `rows[i]` of `batch` as its row i, and only its origins. */
LgBatch lg_batch_take(LgContext *context, const LgBatch *batch, const uint32_t *rows, size_t n_rows);
const LgOrigin *lg_batch_take_origins(LgContext *context, const LgBatch *batch, const uint32_t *rows, size_t n_rows);

/* Adds a last column, leaving the old array of columns as it was. */
void lg_batch_append(LgContext *context, LgBatch *batch, LgColumn column);

/* Keeps only `rows`, which rise, less any that have failed: every failed row moves to the context's rejects. */
void lg_batch_keep(LgContext *context, LgBatch *batch, const uint32_t *rows, size_t n_rows);

/* Keeps the rows that have not failed. */
void lg_batch_drop_failed(LgContext *context, LgBatch *batch);

/* Roughly the bytes that the rows would take if written out. */
size_t lg_batch_weigh(const LgBatch *batch);
