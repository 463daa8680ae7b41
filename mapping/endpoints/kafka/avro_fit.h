/* Rows as datums of a schema that was not made for them. Fields and members are matched by name, and converted exactly.
 * Threads: any, once made. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"
#include "mapping/formats/avro/schema.h"
#include "mapping/text/zone.h"

typedef struct LgAvroFit LgAvroFit;

/* What `from` lacks gets the default of its namesake in `presets`, which may be `to` or NULL; or else NULL. Fails with
 * LG_ERROR_TYPE where `to` allows neither, or has no place for a field. Borrows its arguments. */
LgAvroFit *lg_avro_fit_new(const LgSchema *from, const LgAvroSchema *to, const LgAvroSchema *presets, LgZone *zone,
                           LgPool *pool, GError **error);

/* The position among the fields of `to` of the one that takes `field`, or -1. */
gssize lg_avro_fit_find(const LgAvroSchema *to, const LgField *field);

/* The batch's columns, ready for lg_avro_fit_put(). A value that cannot be converted is a row error. */
const LgColumn *lg_avro_fit_convert(const LgAvroFit *fit, LgContext *context, LgBatch *batch);

/* Appends a row. A value that the schema cannot hold is a row error, and leaves anything in `out`. */
void lg_avro_fit_put(const LgAvroFit *fit, LgContext *context, const LgColumn *columns, size_t row, LgBuffer *out);

void lg_avro_fit_free(LgAvroFit *fit);
