/* One stripe of a file being read. Threads: one at a time until it is open, and then one for each field. */
#pragma once
#include "mapping/formats/orc/read_file.h"

/* The most that the values held for one slice, or one dictionary, may take. */
#define LG_ORC_MOST_BATCH_BYTES ((size_t)256 << 20)

typedef struct {
    LgOrcStream streams[LG_ORC_STREAM_KINDS];
    size_t ranges[LG_ORC_STREAM_KINDS]; /* One more than each stream's position among those fetched; or 0. */
    LgRange places[LG_ORC_STREAM_KINDS];
    bool is_v2, has_dictionary;
    uint32_t dictionary_size;
    LgColumn dictionary; /* Once read. It has one more entry, which is NULL. */
} LgOrcColumn;

typedef struct {
    const LgOrcFile *file;
    const LgOrc__Stripe *place;
    LgOrcColumn **columns; /* By id. NULL if not needed. */
    char *zone_name;       /* The writer's, or NULL. */
    LgZone *zone;          /* The caller sets these two: the writer's clocks are `shift` seconds ahead of the zone's. */
    int64_t shift;
    LgOrcChunking chunking;
    LgRanges *footer, *data;
} LgOrcStripe;

/* One read of one field. */
typedef struct {
    const LgOrcFile *file;
    LgOrcStripe *stripe;
    LgContext *context; /* Holds the values. */
    LgArena *scratch;
    bool copies_text; /* Else text lasts only until the field is read again. */
    size_t spent;
    const char *problem;
    const GError *error; /* The stripe's, if the problem is that the file could not be read. */
} LgOrcDecoding;

/* Three steps, of which the first two start downloads and the last two wait for them. `needed` is by column id. */
void lg_orc_stripe_init(LgOrcStripe *stripe, const LgOrcFile *file, size_t index);
gboolean lg_orc_stripe_fetch(LgOrcStripe *stripe, const bool *needed, GError **error);
gboolean lg_orc_stripe_open(LgOrcStripe *stripe, GError **error);
void lg_orc_stripe_clear(LgOrcStripe *stripe);

/* Sets up a stream of an open stripe afresh. */
void lg_orc_stripe_open_stream(LgOrcStripe *stripe, uint32_t id, LgOrcStreamKind kind, LgOrcStream *stream);

/* The next `count` entries of a column, LG_FLAT or LG_DICTIONARY. Those that `given`, if any, has as 0 are NULL and
 * take nothing from the streams. Means nothing if `problem` is then set. */
LgColumn lg_orc_read_column(LgOrcDecoding *decoding, uint32_t id, size_t count, const uint8_t *given);

/* Which of them are not NULL, one to a byte; or NULL if all. `stream` is NULL if the column has none for that. */
const uint8_t *lg_orc_read_present(LgOrcDecoding *decoding, LgOrcStream *stream, size_t count, const uint8_t *given,
                                   size_t *n_values);

/* The next `count` values of a column of numbers, dates or times. */
void lg_orc_read_values(LgOrcDecoding *decoding, uint32_t id, void *values, size_t count);
