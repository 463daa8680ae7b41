/* Turns batches into a row group, whose bytes do not depend on where in the file it will stand. Threads: one at a time.
 */
#pragma once
#include "mapping/formats/gather.h"
#include "mapping/formats/parquet/read_whole.h"
#include "mapping/formats/parquet/write_chunk.h"
#include "mapping/formats/writer.h"

typedef struct {
    uint64_t n_rows;
    size_t n_chunks, n_sent;
    LgParquetChunk chunks[];
} LgRowGroup;

void lg_row_group_free(LgRowGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRowGroup, lg_row_group_free)

/* Hands the pages of the chunks before `end` to the sink, unless it has had them, and lets go of them. */
gboolean lg_row_group_send(LgRowGroup *group, size_t end, LgSink *sink, GError **error);

/* Encodes admitted rows, of which there are some, with the fields shared out among threads. They send the chunks
 * as they become ready. NULL if that fails. */
LgRowGroup *lg_row_group_of_gathered(const LgParquetLayout *layout, const LgGather *gather, LgSink *sink,
                                     GError **error);

/* Makes the chunks that `group` lacks from `wholes`, by field, in which those that it has are all zero. With a `sink`,
 * the fields are shared out and sent likewise. */
gboolean lg_row_group_take_wholes(LgRowGroup *group, const LgParquetLayout *layout, const LgWholeChunk *wholes,
                                  LgSink *sink, GError **error);

typedef struct LgGroupEncoder LgGroupEncoder;

/* Borrows `layout`. */
LgGroupEncoder *lg_group_encoder_new(const LgParquetLayout *layout);
void lg_group_encoder_free(LgGroupEncoder *encoder);

/* Adds a batch whose columns have been admitted. It passes over those that are LG_STORED. */
void lg_group_encoder_add(LgGroupEncoder *encoder, LgContext *context, const LgBatch *batch);

/* The rows added since the last call, or NULL if there are none. */
LgRowGroup *lg_group_encoder_finish(LgGroupEncoder *encoder);
