/* Reads given ranges of one topic's partitions. It joins no group, and only keeps its offsets in one.
 * Threads: one at a time. Errors: a broker that is away is waited for until the connection's `deadline`. */
#pragma once
#include "connectors/kafka/client.h"

typedef struct LgConsumer LgConsumer;

/* How many partitions are meant to be fetching at once. Each may hold an equal part of `n_bytes_ahead`. */
#define LG_CONSUMER_FETCHES 8

/* Fails unless the topic exists. `group` may be NULL. Borrows `connection` and `cancel`. */
LgConsumer *lg_consumer_open(const LgConnection *connection, const char *topic, const char *group, size_t n_bytes_ahead,
                             GCancellable *cancel, GError **error);

/* Where each partition's committed messages end, as int64_t. Its length is the number of partitions now. */
GArray *lg_consumer_ends(LgConsumer *consumer, GError **error);

/* The first offset at or after `time_ms` in each of `count` partitions, which is negative where there is none. With
 * RD_KAFKA_OFFSET_BEGINNING, the first that is still kept. */
GArray *lg_consumer_offsets_at(LgConsumer *consumer, int32_t count, int64_t time_ms, GError **error);

typedef struct {
    int64_t offset; /* Negative if there is none. */
    char *note;     /* Or NULL. */
} LgGroupOffset;

/* An array of `count` empty LgGroupOffset, which owns their notes. */
GArray *lg_group_offsets_new(int32_t count);
GArray *lg_consumer_committed(LgConsumer *consumer, int32_t count, GError **error);

/* Waits a few seconds at most, and cannot be cancelled. */
gboolean lg_consumer_commit(LgConsumer *consumer, const GArray *offsets, GError **error);

/* Begins to fetch a partition in the background, and ends that. Stop each before freeing the consumer. */
gboolean lg_consumer_start(LgConsumer *consumer, int32_t partition, int64_t offset, GError **error);
void lg_consumer_stop(LgConsumer *consumer, int32_t partition);

/* Waits for the partition's next message, which is lent until the next call. NULL once none is left below `end`:
 * silence never ends a range. LG_ERROR_STALE if the messages have been removed meanwhile. */
gboolean lg_consumer_next(LgConsumer *consumer, int32_t partition, int64_t end, const rd_kafka_message_t **message,
                          GError **error);

void lg_consumer_free(LgConsumer *consumer);
