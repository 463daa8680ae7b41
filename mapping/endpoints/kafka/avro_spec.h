/* What a source's or a target's spec says of the schema of its Avro messages. Borrowed from the spec's document. */
#pragma once
#include "common/keys.h"
#include "connectors/connection.h"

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
