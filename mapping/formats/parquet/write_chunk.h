/* Turns one leaf's values into the compressed pages of a column chunk. Threads: one at a time. */
#pragma once
#include "mapping/formats/codec.h"
#include "mapping/formats/parquet/bounds.h"
#include "mapping/formats/parquet/write_levels.h"

typedef struct {
    GPtrArray *pages;               /* GBytes, each with its header. Any dictionary's is first. */
    uint64_t size, dictionary_size; /* Of them all, and of the dictionary's or 0. */
    uint64_t n_values;              /* NULLs included. */
    uint64_t n_nulls, uncompressed_size;
    LgBounds bounds;
} LgParquetChunk;

typedef struct {
    LgParquetPageType type;
    LgParquetEncoding encoding;
    size_t count, expanded_length;
} LgPageHeader;

/* Adds a page of the header and a copy of the compressed `body`. */
void lg_chunk_add_page(LgParquetChunk *chunk, LgPageHeader page, const void *body, size_t length, LgPool *pool);

/* Memory that the chunk encoders of one row group share. */
typedef struct {
    LgArena texts;                     /* Dictionaries' text. Reset it once every chunk is finished. */
    LgBuffer values, page, compressed; /* Hold nothing from one call to the next. */
    size_t spare;                      /* Bytes that may yet be given up for speed. Zero it along with `texts`. */
} LgChunkScratch;

typedef struct LgChunkEncoder LgChunkEncoder;

/* Borrows `leaf` and `scratch`. */
LgChunkEncoder *lg_chunk_encoder_new(const LgParquetLeaf *leaf, LgCodec codec, LgChunkScratch *scratch);
void lg_chunk_encoder_free(LgChunkEncoder *encoder);

/* Tells how many values the next chunk will have at most, so that a dictionary that cannot pay is given up sooner. */
void lg_chunk_encoder_expect(LgChunkEncoder *encoder, uint64_t n_values);

void lg_chunk_encoder_add(LgChunkEncoder *encoder, LgLeafRows rows);

/* Ends a chunk that has rows. The caller owns its pages. Nothing carries over that could change the next chunk. */
LgParquetChunk lg_chunk_encoder_finish(LgChunkEncoder *encoder);
