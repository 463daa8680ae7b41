/* Sends messages in order, each stored once however often it is tried, and counts those that the brokers confirm.
 * Memory is bounded: sending waits while too much is unconfirmed. Threads: one at a time. */
#pragma once
#include "connectors/connection.h"

typedef struct LgProducer LgProducer;

typedef struct {
    const char *data; /* NULL for none, which is not the same as empty. */
    size_t length;
} LgMessageBytes;

typedef struct {
    LgMessageBytes name, value;
} LgMessageHeader;

typedef struct {
    const char *topic;
    int32_t partition; /* -1: by the key. */
    int64_t timestamp; /* Milliseconds since 1970. 0: now. */
    LgMessageBytes key, value;
    const LgMessageHeader *headers;
    size_t n_headers;
} LgOutgoing;

typedef struct {
    uint64_t n_messages, n_bytes; /* Confirmed. The bytes are those of keys and values. */
    uint64_t n_doubtful;          /* Sent, but neither confirmed nor refused. */
} LgDelivered;

/* Waits for no broker. Borrows its arguments. */
LgProducer *lg_producer_open(const LgConnection *connection, GCancellable *cancel, GError **error);

/* Fails with LG_ERROR_NOT_FOUND unless the topic exists. */
gboolean lg_producer_expect_topic(LgProducer *producer, const char *topic, GError **error);

/* Copies the message. LG_ERROR_DATA is about this one; any other failure may be about an earlier one. */
gboolean lg_producer_send(LgProducer *producer, const LgOutgoing *message, GError **error);

/* Waits until every message is confirmed, or one has failed. */
gboolean lg_producer_flush(LgProducer *producer, GError **error);

/* Drops what has not left yet, and waits at most the connection's connect_timeout to hear about the rest. */
void lg_producer_abandon(LgProducer *producer);

LgDelivered lg_producer_delivered(const LgProducer *producer);

void lg_producer_free(LgProducer *producer);
