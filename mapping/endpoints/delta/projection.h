/* How the fields of one data file become the table's columns. The log's schema rules: fields and members are found by
 * physical name or by id, extra ones are ignored, missing ones are NULL, and narrower types are converted. */
#pragma once
#include "mapping/endpoints/delta/schema.h"
#include "mapping/formats/reader.h"

typedef struct LgDeltaProjection LgDeltaProjection;

/* For the columns that `needs` asks of `schema`, which is `table` as the mapping names it; partition columns come out
 * NULL. `file` is a Parquet reader. Borrows all but `file`. */
LgDeltaProjection *lg_delta_projection_new(const LgDeltaSchema *table, const LgSchema *schema, const LgNeed *needs,
                                           const LgReader *file, GError **error);

/* Begins a pass of `file` for those columns, and for `tests` on `schema`, which may be NULL. */
gboolean lg_delta_projection_start(LgDeltaProjection *projection, LgReader *file, const GArray *tests, GError **error);

/* Turns a batch of the file into one of `schema`. Threads: any. */
void lg_delta_projection_apply(const LgDeltaProjection *projection, LgContext *context, LgBatch *batch);

void lg_delta_projection_free(LgDeltaProjection *projection);
