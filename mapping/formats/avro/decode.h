/* Avro datums into one batch of columns. Knows nothing of files. Threads: one at a time. */
#pragma once
#include "common/cursor.h"
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"
#include "mapping/formats/avro/schema.h"

/* Values that take no bytes cost a file nothing to claim, so a block or a message may hold only this many. */
#define LG_AVRO_MAX_EMPTY_VALUES ((uint64_t)1 << 24)

/* Datums end to end, followed by LG_PADDING readable bytes. Text in the batch points into them. */
typedef struct {
    LgCursor bytes;
    uint64_t n_datums;       /* Still to be read. */
    uint64_t n_empty_values; /* Read so far. */
} LgAvroDatums;

typedef struct LgAvroDecoder LgAvroDecoder;

/* Lives in the context's arena. `needs` has an entry for each field. */
LgAvroDecoder *lg_avro_decoder_new(const LgAvroSchema *schema, const LgNeed *needs, LgContext *context);

/* Adds rows until `datums` has no more or the batch is full. Fails with LG_ERROR_DATA, naming the field, at the row
 * after those counted; bytes left over after the last datum are a fault too. */
gboolean lg_avro_decode(LgAvroDecoder *decoder, LgAvroDatums *datums, GError **error);

size_t lg_avro_decoder_count(const LgAvroDecoder *decoder);

/* The rows, without origins. */
LgBatch lg_avro_decoder_finish(LgAvroDecoder *decoder);
