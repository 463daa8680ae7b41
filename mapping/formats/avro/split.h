/* Cuts an Avro file into runs of whole blocks, by hopping from one block's header to the next.
 * Threads: one at a time. */
#pragma once
#include "mapping/formats/avro/container.h"
#include "mapping/formats/reader.h"

typedef struct {
    GBytes *owner;   /* A reference, for the caller to drop. NULL at the end of the file. */
    LgCursor blocks; /* Their framing has been checked. */
    uint64_t first_row;
} LgAvroRun;

typedef struct LgAvroSplitter LgAvroSplitter;

/* Borrows its arguments. A run ends with the block that brings it to `most_rows`. */
LgAvroSplitter *lg_avro_splitter_new(const LgReadRequest *request, const LgAvroHeader *header, uint64_t most_rows);
gboolean lg_avro_splitter_next(LgAvroSplitter *splitter, LgAvroRun *run, GError **error);
void lg_avro_splitter_free(LgAvroSplitter *splitter);
