/* The schemas that a topic's Avro messages are written with, each fetched once. Threads: one at a time. */
#pragma once
#include "mapping/endpoints/kafka/avro_spec.h"

typedef struct {
    uint32_t id;
    uint32_t number;       /* In the subject. 0 for a schema that is not in it. */
    LgAvroSchema *program; /* NULL if `fault` says why there is none. */
    LgSchema *fields;
    char *fault;
} LgAvroVersion;

typedef struct {
    GPtrArray *usable; /* LgAvroVersion with a program: the one that the spec means, and then the newest first. */

    /* Private. */
    const LgAvroSpec *spec;
    LgRegistry *registry;
    char *subject;
    GHashTable *by_id;
} LgAvroVersions;

/* With the spec's own schema there is one version, whose id is 0. Borrows `spec`, `connection` and `cancel`. */
LgAvroVersions *lg_avro_versions_open(const LgAvroSpec *spec, const LgConnection *connection, const char *topic,
                                      GCancellable *cancel, GError **error);

/* Lasts as long as `versions`. An id that the registry lacks gives a version with a fault. */
const LgAvroVersion *lg_avro_versions_get(LgAvroVersions *versions, uint32_t id, GError **error);

void lg_avro_versions_free(LgAvroVersions *versions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgAvroVersions, lg_avro_versions_free)

/* The struct `type` with the fields of `version` too. Where no type holds both, a plain field becomes text and a nested
 * one stays as it is. */
LgType lg_avro_version_merge(LgType type, const LgAvroVersion *version);
