#include "connectors/kafka/producer.h"

#include "connectors/kafka/client.h"

enum { WAIT_MS = 50, POLL_EVERY = 1024 };

typedef struct {
    rd_kafka_topic_t *handle;
    int32_t n_partitions;
} Topic;

struct LgProducer {
    LgKafka *kafka;
    GHashTable *topics; /* By name. */
    uint64_t n_sent, n_failed, n_stored, n_bytes;
    GError *failure; /* The first. */
};

static const char *advice_for(rd_kafka_resp_err_t code) {
    switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        return "\n  raise the topic's max.message.bytes; if each message is under it, set batch.size under it too in the "
               "connection's properties";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
        return "\n  if the topic is compacted, every message needs a key: set key_field";
    default:
        return "";
    }
}

static void note_failure(LgProducer *producer, const char *topic, rd_kafka_resp_err_t code) {
    if (producer->failure)
        return;
    g_autofree char *doing = g_strdup_printf("cannot deliver to the topic %s", topic);
    g_autoptr(GError) failure = NULL;
    lg_kafka_fail(producer->kafka, code, doing, &failure);
    g_set_error(&producer->failure, LG_ERROR, failure->code, "%s%s", failure->message, advice_for(code));
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque) {
    LgProducer *producer = message->_private;
    if (!message->err) {
        producer->n_stored++;
        producer->n_bytes += message->key_len + message->len;
        return;
    }
    producer->n_failed += lg_rdkafka.message_status(message) == RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    note_failure(producer, lg_rdkafka.topic_name(message->rkt), message->err);
}

static void prepare(rd_kafka_conf_t *conf) {
    lg_rdkafka.conf_set_dr_msg_cb(conf, on_delivery);
}

static void free_topic(gpointer data) {
    Topic *topic = data;
    lg_rdkafka.topic_destroy(topic->handle);
    g_free(topic);
}

LgProducer *lg_producer_open(const LgConnection *connection, GCancellable *cancel, GError **error) {
    /* The partitioner and the timeout are the Java client's. */
    static const char *const defaults[] = {
        "partitioner", "murmur2_random", "message.timeout.ms", "120000", "queue.buffering.max.kbytes", "32768", NULL};
    static const char *const fixed[] = {"enable.idempotence",         "true",  "acks", "all",
                                        "delivery.report.only.error", "false", NULL};
    LgKafka *kafka =
        lg_kafka_open(connection, &(LgKafkaOptions){RD_KAFKA_PRODUCER, defaults, fixed, prepare, cancel}, error);
    if (!kafka)
        return NULL;
    LgProducer *producer = g_new(LgProducer, 1);
    *producer = (LgProducer){kafka, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_topic)};
    return producer;
}

static const Topic *find_topic(LgProducer *producer, const char *name, GError **error) {
    Topic *topic = g_hash_table_lookup(producer->topics, name);
    int32_t n_partitions;
    if (topic || !lg_kafka_count_partitions(producer->kafka, name, &n_partitions, error))
        return topic;
    topic = g_new(Topic, 1);
    *topic = (Topic){lg_rdkafka.topic_new(producer->kafka->handle, name, NULL), n_partitions};
    g_hash_table_insert(producer->topics, g_strdup(name), topic);
    return topic;
}

gboolean lg_producer_expect_topic(LgProducer *producer, const char *topic, GError **error) {
    return find_topic(producer, topic, error) != NULL;
}

static gboolean is_sound(const LgProducer *producer, GError **error) {
    if (producer->failure)
        g_propagate_error(error, g_error_copy(producer->failure));
    return !producer->failure && lg_check_cancel(producer->kafka->cancel, error);
}

static gboolean hear(LgProducer *producer, int wait_ms, GError **error) {
    lg_rdkafka.poll(producer->kafka->handle, wait_ms);
    return is_sound(producer, error);
}

static rd_kafka_resp_err_t enqueue(LgProducer *producer, const Topic *topic, const LgOutgoing *message) {
    rd_kafka_headers_t *headers = message->n_headers ? lg_rdkafka.headers_new(message->n_headers) : NULL;
    for (size_t i = 0; i < message->n_headers; i++) {
        const LgMessageHeader *header = &message->headers[i];
        lg_rdkafka.header_add(headers, header->name.data, (ssize_t)header->name.length, header->value.data,
                              (ssize_t)header->value.length);
    }
    rd_kafka_resp_err_t code = lg_rdkafka.producev(
        producer->kafka->handle, RD_KAFKA_VTYPE_RKT, topic->handle, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,
        RD_KAFKA_VTYPE_PARTITION, message->partition, RD_KAFKA_VTYPE_TIMESTAMP, message->timestamp, RD_KAFKA_VTYPE_KEY,
        message->key.data, message->key.length, RD_KAFKA_VTYPE_VALUE, message->value.data, message->value.length,
        RD_KAFKA_VTYPE_OPAQUE, producer, RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_END);
    if (code && headers)
        lg_rdkafka.headers_destroy(headers);
    return code;
}

static gboolean fail_too_large(const LgOutgoing *message, const char *setting, GError **error) {
    return lg_fail(error, LG_ERROR_DATA,
                   "a message of %zu bytes is too large\n  raise %s in the connection's properties, if the topic's "
                   "max.message.bytes allows it",
                   message->key.length + message->value.length, setting);
}

gboolean lg_producer_send(LgProducer *producer, const LgOutgoing *message, GError **error) {
    const Topic *topic = find_topic(producer, message->topic, error);
    if (!topic)
        return FALSE;
    if (message->partition >= topic->n_partitions)
        return lg_fail(error, LG_ERROR_DATA, "the topic %s has no partition %d; its last is %d", message->topic,
                       message->partition, topic->n_partitions - 1);
    rd_kafka_resp_err_t code;
    while ((code = enqueue(producer, topic, message)) == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        if (producer->n_stored == producer->n_sent)
            return fail_too_large(message, "queue.buffering.max.kbytes", error);
        if (!hear(producer, WAIT_MS, error))
            return FALSE;
    }
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        return fail_too_large(message, "message.max.bytes", error);
    if (code) {
        lg_rdkafka.poll(producer->kafka->handle, 0); /* An earlier message may know the cause. */
        note_failure(producer, message->topic, code);
        return is_sound(producer, error);
    }
    return ++producer->n_sent % POLL_EVERY || hear(producer, 0, error);
}

gboolean lg_producer_flush(LgProducer *producer, GError **error) {
    while (is_sound(producer, error)) {
        if (producer->n_stored == producer->n_sent)
            return TRUE;
        lg_rdkafka.flush(producer->kafka->handle, WAIT_MS);
    }
    return FALSE;
}

void lg_producer_abandon(LgProducer *producer) {
    rd_kafka_t *handle = producer->kafka->handle;
    if (producer->n_stored == producer->n_sent)
        return;
    gint64 end = g_get_monotonic_time() + producer->kafka->connection->connect_timeout;
    do /* What a broker turns down goes back into the queue. */
        lg_rdkafka.purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
    while (lg_rdkafka.flush(handle, WAIT_MS) && g_get_monotonic_time() < end);
}

LgDelivered lg_producer_delivered(const LgProducer *producer) {
    return (LgDelivered){producer->n_stored, producer->n_bytes,
                         producer->n_sent - producer->n_stored - producer->n_failed};
}

void lg_producer_free(LgProducer *producer) {
    g_hash_table_unref(producer->topics);
    lg_kafka_free(producer->kafka);
    g_clear_error(&producer->failure);
    g_free(producer);
}
