/* Turns one leaf's values into the compressed pages of a column chunk. Threads: one at a time. */
#pragma once
#include "mapping/formats/codec.h"
#include "mapping/formats/parquet/bounds.h"
#include "mapping/formats/parquet/write_levels.h"

typedef struct {
    GBytes *dictionary_page; /* Or NULL. */
    GBytes *data_pages;
    uint64_t n_values; /* NULLs included. */
    uint64_t n_nulls, uncompressed_size;
    LgBounds bounds;
} LgParquetChunk;

/* Memory that the chunk encoders of one row group share. */
typedef struct {
    LgArena texts;                     /* Dictionaries' text. Reset it once every chunk is finished. */
    LgBuffer values, page, compressed; /* Hold nothing from one call to the next. */
} LgChunkScratch;

typedef struct LgChunkEncoder LgChunkEncoder;

/* Borrows `leaf` and `scratch`. */
LgChunkEncoder *lg_chunk_encoder_new(const LgParquetLeaf *leaf, LgCodec codec, LgChunkScratch *scratch);
void lg_chunk_encoder_free(LgChunkEncoder *encoder);

void lg_chunk_encoder_add(LgChunkEncoder *encoder, LgLeafRows rows);

/* Ends a chunk that has rows. The caller owns its pages. Nothing carries over that could change the next chunk. */
LgParquetChunk lg_chunk_encoder_finish(LgChunkEncoder *encoder);
