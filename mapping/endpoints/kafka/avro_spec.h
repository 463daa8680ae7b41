/* What a source's or a target's spec says of the schema of its Avro messages. Borrowed from the spec's document. */
#pragma once
#include "common/keys.h"
#include "connectors/kafka/registry.h"
#include "mapping/formats/avro/schema.h"

typedef struct {
    const LgYaml *schema;   /* JSON text. The messages are then bare datums, and no registry is asked. */
    const LgYaml *subject;  /* NULL: <topic>-value. */
    const LgYaml *metadata; /* Picks the latest version that has these properties. */
} LgAvroSpec;

/* To include: schema, subject and use.latest.with.metadata. */
extern const LgKey lg_avro_spec_keys[];

/* Refuses those keys unless `is_avro`, and Avro with neither a schema nor a registry. `node` is the source or target,
 * or NULL. */
gboolean lg_avro_spec_check(const LgAvroSpec *spec, bool is_avro, const LgConnection *connection, const LgYaml *node,
                            GError **error);

/* Confluent's framing: a zero, and then the schema's id, highest byte first. */
#define LG_AVRO_FRAME_LENGTH 5

char *lg_avro_spec_subject(const LgAvroSpec *spec, const char *topic);

/* The spec's own `schema`. */
LgAvroSchema *lg_avro_spec_compile(const LgAvroSpec *spec, GError **error);

/* The version that the spec means. Succeeds with NULL if the subject has none, unless the spec asks for properties. */
gboolean lg_avro_spec_pick(const LgAvroSpec *spec, LgRegistry *registry, const char *subject, LgRegistered **picked,
                           GError **error);

/* LG_ERROR_DATA, naming its id. */
LgAvroSchema *lg_avro_compile_registered(const LgRegistered *registered, GError **error);
