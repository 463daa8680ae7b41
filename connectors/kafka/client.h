/* A librdkafka handle for a connection. What the library says reaches the log and errors without secrets.
 * Threads: any thread may make any call. */
#pragma once
#include "connectors/connection.h"
#include "connectors/kafka/library.h"

typedef struct {
    rd_kafka_type_t type;
    const char *const *defaults;            /* Names and values by turns, then NULL; `properties` may replace them. */
    const char *const *fixed;               /* The same, but these win over `properties`. */
    void (*prepare)(rd_kafka_conf_t *conf); /* Sets callbacks, whose `opaque` is the LgKafka. May be NULL. */
    GCancellable *cancel;
} LgKafkaOptions;

typedef struct {
    rd_kafka_t *handle;
    const LgConnection *connection;
    GCancellable *cancel;

    /* Private. */
    GPtrArray *secrets;
    GMutex mutex;
    char *complaint; /* The library's latest about a broker, or NULL. */
    int is_refused;  /* Atomic. A broker turned the login down. */
} LgKafka;

/* Waits for no broker. Borrows `connection`. */
LgKafka *lg_kafka_open(const LgConnection *connection, const LgKafkaOptions *options, GError **error);

/* Fails with "<connection>: <doing>: <what `code` means>", and the library's complaint if no broker answered. */
gboolean lg_kafka_fail(LgKafka *kafka, rd_kafka_resp_err_t code, const char *doing, GError **error);

/* Partitions are numbered from 0. Creates no topic: LG_ERROR_NOT_FOUND. Gives up after `connect_timeout`. */
gboolean lg_kafka_count_partitions(LgKafka *kafka, const char *topic, int32_t *count, GError **error);

/* Commits and flushes nothing. Destroy the handle's topics, queues and messages first. */
void lg_kafka_free(LgKafka *kafka);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgKafka, lg_kafka_free)
