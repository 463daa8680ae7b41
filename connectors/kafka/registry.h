/* A client of Confluent's schema registry. It tries again after a passing fault, for the connection's connect_timeout.
 * Threads: any thread may make any call. */
#pragma once
#include "connectors/connection.h"

typedef struct LgRegistry LgRegistry;

typedef struct {
    uint32_t id;
    uint32_t version;      /* 0 if it was asked for by id. */
    char *text;            /* The schema. */
    char *kind;            /* AVRO, PROTOBUF or JSON. */
    GPtrArray *references; /* The text of each schema that it needs, after those that this needs in turn. */
} LgRegistered;

void lg_registered_free(LgRegistered *registered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRegistered, lg_registered_free)

/* Makes no request. Borrows its arguments. The connection has a registry. */
LgRegistry *lg_registry_new(const LgConnection *connection, GCancellable *cancel);

/* Finds out whether it answers, and takes the login. */
gboolean lg_registry_probe(LgRegistry *registry, GError **error);

/* These fail with LG_ERROR_NOT_FOUND only if the registry says that it has no such schema, subject or version.
 * `metadata` is a map of the properties that the version must have, or NULL. */
LgRegistered *lg_registry_by_id(LgRegistry *registry, uint32_t id, GError **error);
LgRegistered *lg_registry_version(LgRegistry *registry, const char *subject, uint32_t version, GError **error);
LgRegistered *lg_registry_latest(LgRegistry *registry, const char *subject, const LgYaml *metadata, GError **error);
GArray *lg_registry_versions(LgRegistry *registry, const char *subject, GError **error); /* Of uint32_t. */

/* Adds an Avro schema to the subject, unless it is there. */
gboolean lg_registry_register(LgRegistry *registry, const char *subject, const char *text, uint32_t *id,
                              GError **error);

void lg_registry_free(LgRegistry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRegistry, lg_registry_free)
