/* Rows as Avro datums. Knows nothing of files. Threads: any. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/batch.h"
#include "mapping/formats/avro/schema.h"

/* The JSON schema that rows of `schema` are encoded to. A name that Avro does not allow gets one that it does, and
 * `renamed` gets both, as strings for it to free. */
char *lg_avro_schema_print(const LgSchema *schema, GPtrArray *renamed);
char *lg_avro_record_print(const LgMembers *members, GPtrArray *renamed);

/* Warns of each of those names or, if names are to be kept, refuses the first. */
gboolean lg_avro_report_renamed(const GPtrArray *renamed, bool keeps_names, GError **error);

/* Appends one row of a batch whose columns are LG_FLAT. A value that Avro cannot hold stops the context. */
bool lg_avro_encode(const LgSchema *schema, LgContext *context, const LgBatch *batch, size_t row, LgBuffer *out);

/* The pieces of a datum of any schema. Those that can fail give false if `node` cannot hold the value. */
void lg_avro_put_long(int64_t value, LgBuffer *out);
bool lg_avro_put_null(const LgAvroNode *node, LgBuffer *out);
bool lg_avro_put_bytes(const LgAvroNode *node, const char *bytes, size_t length, LgBuffer *out);
bool lg_avro_put_symbol(const LgAvroNode *node, LgView symbol, LgBuffer *out);

/* If the node is or stands in a union, says which of the types other than null follows. */
void lg_avro_put_branch(const LgAvroNode *node, size_t position, LgBuffer *out);

/* A boolean, real, decimal, text or binary entry that is not NULL, as the type that lg_avro_schema_print() gives it. */
void lg_avro_put_plain(const LgColumn *column, size_t entry, LgBuffer *out);
