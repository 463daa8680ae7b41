/* Decoding records that come one by one, as a topic's messages do. Each is followed by a NUL and LG_PADDING readable
 * bytes. One whose `null` is set is NULL in every field. */
#pragma once
#include "mapping/formats/reader.h"

typedef struct LgDecoder LgDecoder;

typedef struct {
    /* Learns fields and types from some records, whose `number` rises through the input. Any thread may call it. NULL
     * if the fields are fixed. */
    gboolean (*examine)(LgDecoder *self, const LgView *records, size_t count, uint64_t number, GError **error);

    /* Sets `schema` from what has been examined: a sample, or with `is_whole` all the input. */
    gboolean (*settle)(LgDecoder *self, bool is_whole, GError **error);

    /* The first of `count` records, at least one, as a batch without origins. `needs` has an entry for each field. A
     * bad record is a row error, and one that the sample did not foresee stops the context with LG_ERROR_WIDEN. Any
     * thread. */
    LgBatch (*decode)(LgDecoder *self, const LgView *records, size_t count, const LgNeed *needs, LgContext *context);

    /* Text from which a later decoder can take the same types. May be NULL. */
    char *(*remember)(const LgDecoder *self);
    void (*free)(LgDecoder *self);
} LgDecoderOps;

struct LgDecoder {
    const LgDecoderOps *ops;
    const LgSchema *schema;
    const GPtrArray *notes; /* As a reader's. May be NULL. */
};

/* Each record is a JSON object. `remembered` may be NULL. Its fields all stay and keep their kind of value, though
 * numbers may widen: a record with another kind there is a row error. */
LgDecoder *lg_json_decoder_open(const LgReadRequest *request, const char *remembered, GError **error);
