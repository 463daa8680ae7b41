/* The metadata of a file being written. */
#pragma once
#include "mapping/column/schema.h"
#include "mapping/formats/orc/write_column.h"

/* The first five members never change, so any thread may read them. */
typedef struct {
    LgCodec codec;
    LgPool *pool;
    size_t n_fields;
    uint32_t *fields; /* The column id of each. */
    GArray *types;    /* LgType, by column id. The root has no members here. */

    /* Private. */
    LgBuffer packed, metadata;
    LgOrcStatistics *totals;
    uint64_t length;
} LgOrcFooter;

void lg_orc_footer_init(LgOrcFooter *footer, const LgSchema *schema, LgCodec codec, LgPool *pool);
void lg_orc_footer_clear(LgOrcFooter *footer);

/* What follows the streams of a stripe that has these columns. Threads: any. */
GBytes *lg_orc_stripe_footer(const LgOrcFooter *footer, const LgOrcWritten *columns);

/* Records the next stripe. */
void lg_orc_footer_add(LgOrcFooter *footer, const LgOrcWritten *columns, size_t footer_length);

/* What follows the last stripe. */
GBytes *lg_orc_footer_finish(LgOrcFooter *footer);
