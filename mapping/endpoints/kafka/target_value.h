/* The value of a message, from a row of the target's columns. */
#pragma once
#include "mapping/endpoints/kafka/target_envelope.h"

typedef struct LgPayloads LgPayloads;

/* Reads the registry, but adds nothing to it. Borrows its arguments. */
LgPayloads *lg_payloads_open(const LgTopicTargetSpec *spec, const LgEnvelope *envelope, LgSession *session,
                             GError **error);

/* The columns of a shaped batch, ready for lg_payloads_print(). Threads, for these two: any. */
const LgColumn *lg_payloads_prepare(const LgPayloads *values, LgContext *context, const LgBatch *batch);

/* Appends a row's value, or makes it a row error. False if the message is to have no value. */
bool lg_payloads_print(const LgPayloads *values, LgContext *context, const LgColumn *columns, size_t row,
                       LgBuffer *out);

/* Finishes a printed value that is about to be sent. The first call registers the schema, if the subject has none. */
gboolean lg_payloads_seal(LgPayloads *values, char *value, GError **error);

/* The lines about the format in `check`. */
void lg_payloads_describe(const LgPayloads *values, FILE *out);

void lg_payloads_free(LgPayloads *values);
