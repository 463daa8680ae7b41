/* The fields that `metadata: true` adds after those of the value. */
#pragma once
#include "mapping/endpoints/kafka/source_slices.h"

/* The value's fields and then these. A field of the value that has one of their names gets value_ before it, and a
 * line in `notes`. */
LgSchema *lg_topic_metadata_schema(const LgSchema *values, const LgTopicSpec *spec, GPtrArray *notes);

/* Adds their columns to a batch of values. `needs` is by field of the whole `schema`. */
void lg_topic_metadata_add(LgBatch *batch, const LgSchema *schema, const LgNeed *needs, const char *topic,
                           int32_t partition, const LgMessageFacts *facts, LgContext *context);
