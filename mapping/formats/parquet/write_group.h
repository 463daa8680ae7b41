/* Turns batches into a row group, whose bytes do not depend on where in the file it will stand. Threads: one at a time.
 */
#pragma once
#include "mapping/formats/parquet/write_chunk.h"

/* What is the same throughout a file. */
typedef struct {
    size_t n_leaves;
    LgParquetLeaf *leaves;
    LgCodec codec;
    LgPool *pool;
} LgParquetLayout;

typedef struct {
    uint64_t n_rows;
    size_t n_chunks;
    LgParquetChunk chunks[];
} LgRowGroup;

void lg_row_group_free(LgRowGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRowGroup, lg_row_group_free)

typedef struct LgGroupEncoder LgGroupEncoder;

/* Borrows `layout`. */
LgGroupEncoder *lg_group_encoder_new(const LgParquetLayout *layout);
void lg_group_encoder_free(LgGroupEncoder *encoder);

/* Adds a flat, admitted column for each leaf. */
void lg_group_encoder_add(LgGroupEncoder *encoder, const LgColumn *columns, size_t n_rows);

/* The rows added since the last call, or NULL if there are none. */
LgRowGroup *lg_group_encoder_finish(LgGroupEncoder *encoder);
