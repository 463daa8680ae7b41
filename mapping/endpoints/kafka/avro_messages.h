/* Decodes a topic's Avro messages, each by the schema that it was written with, into one set of fields: those of every
 * version of the subject, and of every other schema met, matched by name. Threads: any. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/endpoints/kafka/avro_spec.h"
#include "mapping/spec/names.h"

typedef struct LgAvroMessages LgAvroMessages;

/* Reads the subject's versions, if it has any. Borrows `spec`, `connection` and `cancel`. */
LgAvroMessages *lg_avro_messages_open(const LgAvroSpec *spec, const LgConnection *connection, const char *topic,
                                      GCancellable *cancel, GError **error);

/* Learns the schema that a message names. Quick if it is known. A bad message is no failure; a dead registry is. */
gboolean lg_avro_messages_meet(LgAvroMessages *messages, LgView value, GError **error);

/* The fields of all schemas known so far, which decoding gives from now on; none if none is known. The caller owns the
 * result. Not while another thread decodes. */
LgSchema *lg_avro_messages_settle(LgAvroMessages *messages, LgNameMode names);

/* Decodes the first of `count` values, at least one and at most LG_BATCH_ROWS, into a batch without origins: call again
 * for those past its `n_rows`. Each value is followed by LG_PADDING readable bytes, and the batch borrows from it. One
 * whose `null` is set gives NULL in every field, and a bad one a row error. `needs` has an entry for each field.
 * Stops the context, giving no rows, if the registry fails, and with LG_ERROR_WIDEN if a schema first met here does not
 * fit the fields: settle them again, and start again. */
LgBatch lg_avro_messages_decode(LgAvroMessages *messages, const LgView *values, size_t count, const LgNeed *needs,
                                LgContext *context);

void lg_avro_messages_free(LgAvroMessages *messages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgAvroMessages, lg_avro_messages_free)
