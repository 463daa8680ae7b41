/* Rows as Avro datums. Knows nothing of files. Threads: any. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"

/* The JSON schema that rows of `schema` are encoded to. A name that Avro does not allow gets one that it does, and
 * `renamed` gets both, as strings for it to free. */
char *lg_avro_schema_print(const LgSchema *schema, GPtrArray *renamed);

/* Appends one row of a batch whose columns are LG_FLAT. A value that Avro cannot hold stops the context. */
bool lg_avro_encode(const LgSchema *schema, LgContext *context, const LgBatch *batch, size_t row, LgBuffer *out);
