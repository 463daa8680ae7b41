#include "connectors/kafka/consumer.h"

#include "common/units.h"

enum { TAKEN_AT_ONCE = 1024, FIRST_WAIT_MS = 2, LONGEST_WAIT_MS = 200, ASK_MS = 1000, COMMIT_MS = 5000 };

typedef rd_kafka_topic_partition_list_t List;

struct LgConsumer {
    LgKafka *kafka;
    char *name, *group;
    rd_kafka_topic_t *topic;
    rd_kafka_message_t *taken[TAKEN_AT_ONCE]; /* Of one partition. */
    size_t n_taken, n_lent;
};

static void list_free(List *list) {
    lg_rdkafka.topic_partition_list_destroy(list);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(List, list_free)

static List *list_new(const LgConsumer *consumer, int32_t first, int32_t count, int64_t offset) {
    List *list = lg_rdkafka.topic_partition_list_new(count);
    for (int32_t i = 0; i < count; i++)
        lg_rdkafka.topic_partition_list_add(list, consumer->name, first + i)->offset = offset;
    return list;
}

static rd_kafka_resp_err_t first_error(const List *list) {
    for (int i = 0; i < list->cnt; i++)
        if (list->elems[i].err)
            return list->elems[i].err;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

LgConsumer *lg_consumer_open(const LgConnection *connection, const char *topic, const char *group, size_t n_bytes_ahead,
                             GCancellable *cancel, GError **error) {
    g_autofree char *kilobytes = g_strdup_printf("%zu", MAX(n_bytes_ahead / LG_CONSUMER_FETCHES / LG_KIB, 1024));
    /* A fetch that waits at the end of one partition holds up the requests for all others. */
    /* clang-format off */
    const char *const defaults[] = {"isolation.level", "read_committed", "check.crcs", "true",
                                    "fetch.wait.max.ms", "5", "fetch.error.backoff.ms", "100",
                                    "reconnect.backoff.max.ms", "1000", "socket.nagle.disable", "true",
                                    "queued.max.messages.kbytes", kilobytes, "queued.min.messages", "20000", NULL};
    const char *const fixed[] = {"enable.partition.eof", "true", "auto.offset.reset", "error",
                                 "enable.auto.commit", "false", "enable.auto.offset.store", "false",
                                 group ? "group.id" : NULL, group, NULL};
    /* clang-format on */
    LgKafka *kafka =
        lg_kafka_open(connection, &(LgKafkaOptions){RD_KAFKA_CONSUMER, defaults, fixed, NULL, cancel}, error);
    if (!kafka)
        return NULL;
    LgConsumer *consumer = g_new0(LgConsumer, 1);
    consumer->kafka = kafka;
    consumer->name = g_strdup(topic);
    consumer->group = g_strdup(group);
    consumer->topic = lg_rdkafka.topic_new(kafka->handle, topic, NULL);
    int32_t count;
    if (lg_kafka_count_partitions(kafka, topic, &count, error))
        return consumer;
    lg_consumer_free(consumer);
    return NULL;
}

static gint64 deadline_from_now(const LgConsumer *consumer) {
    return g_get_monotonic_time() + consumer->kafka->connection->deadline;
}

static gboolean fail(LgConsumer *consumer, rd_kafka_resp_err_t code, const char *doing, const char *what,
                     GError **error) {
    g_autofree char *whole = g_strconcat(doing, " ", what, NULL);
    return lg_kafka_fail(consumer->kafka, code, whole, error);
}

/* Asks about `count` partitions until it is answered. Nearly any refusal may come of a leader that has moved. */
static List *ask(LgConsumer *consumer, typeof(rd_kafka_committed) *question, int32_t count, int64_t offset,
                 GError **error) {
    gint64 end = deadline_from_now(consumer);
    for (int wait_ms = ASK_MS; lg_check_cancel(consumer->kafka->cancel, error);
         wait_ms = MIN(2 * wait_ms, 4 * ASK_MS)) {
        lg_rdkafka.poll(consumer->kafka->handle, 0);
        g_autoptr(List) list = list_new(consumer, 0, count, offset);
        rd_kafka_resp_err_t code = question(consumer->kafka->handle, list, wait_ms);
        if (!code && !(code = first_error(list)))
            return g_steal_pointer(&list);
        if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
            code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED || g_get_monotonic_time() >= end) {
            bool of_group = question == lg_rdkafka.committed;
            fail(consumer, code, of_group ? "cannot read the offsets of the group" : "cannot read the offsets of",
                 of_group ? consumer->group : consumer->name, error);
            break;
        }
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

GArray *lg_consumer_offsets_at(LgConsumer *consumer, int32_t count, int64_t time_ms, GError **error) {
    g_autoptr(List) list = ask(consumer, lg_rdkafka.offsets_for_times, count, time_ms, error);
    if (!list)
        return NULL;
    GArray *offsets = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int64_t)), count);
    for (int i = 0; i < list->cnt; i++)
        g_array_index(offsets, int64_t, list->elems[i].partition) = list->elems[i].offset;
    return offsets;
}

GArray *lg_consumer_ends(LgConsumer *consumer, GError **error) {
    gint64 end = deadline_from_now(consumer);
    g_autoptr(GError) failure = NULL;
    int32_t count;
    do {
        g_clear_error(&failure);
        if (lg_kafka_count_partitions(consumer->kafka, consumer->name, &count, &failure))
            return lg_consumer_offsets_at(consumer, count, RD_KAFKA_OFFSET_END, error);
    } while (lg_error_is(failure, LG_ERROR_UNAVAILABLE) && g_get_monotonic_time() < end);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void clear_group_offset(void *offset) {
    g_free(((LgGroupOffset *)offset)->note);
}

GArray *lg_group_offsets_new(int32_t count) {
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(LgGroupOffset));
    g_array_set_clear_func(offsets, clear_group_offset);
    for (int32_t i = 0; i < count; i++)
        g_array_append_vals(offsets, &(LgGroupOffset){-1}, 1);
    return offsets;
}

GArray *lg_consumer_committed(LgConsumer *consumer, int32_t count, GError **error) {
    g_autoptr(List) list = ask(consumer, lg_rdkafka.committed, count, RD_KAFKA_OFFSET_INVALID, error);
    if (!list)
        return NULL;
    GArray *offsets = lg_group_offsets_new(count);
    for (const rd_kafka_topic_partition_t *found = list->elems; found < list->elems + list->cnt; found++)
        g_array_index(offsets, LgGroupOffset, found->partition) =
            (LgGroupOffset){found->offset, g_strndup(found->metadata, found->metadata_size)};
    return offsets;
}

gboolean lg_consumer_commit(LgConsumer *consumer, const GArray *offsets, GError **error) {
    g_autoptr(List) list = list_new(consumer, 0, (int32_t)offsets->len, 0);
    for (guint i = 0; i < offsets->len; i++) {
        const LgGroupOffset *given = &g_array_index(offsets, LgGroupOffset, i);
        list->elems[i].offset = given->offset;
        list->elems[i].metadata = strdup(given->note);
        list->elems[i].metadata_size = strlen(given->note);
    }
    rd_kafka_queue_t *answers = lg_rdkafka.queue_new(consumer->kafka->handle);
    rd_kafka_resp_err_t code = lg_rdkafka.commit_queue(consumer->kafka->handle, list, answers, NULL, NULL);
    rd_kafka_event_t *answer = code ? NULL : lg_rdkafka.queue_poll(answers, COMMIT_MS);
    if (!code)
        code = answer ? lg_rdkafka.event_error(answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    g_clear_pointer(&answer, lg_rdkafka.event_destroy);
    lg_rdkafka.queue_destroy(answers);
    return !code || fail(consumer, code, "cannot commit to the group", consumer->group, error);
}

gboolean lg_consumer_start(LgConsumer *consumer, int32_t partition, int64_t offset, GError **error) {
    return lg_rdkafka.consume_start(consumer->topic, partition, offset) == 0 ||
           fail(consumer, lg_rdkafka.last_error(), "cannot read", consumer->name, error);
}

static void drop_taken(LgConsumer *consumer) {
    for (size_t i = 0; i < consumer->n_taken; i++)
        lg_rdkafka.message_destroy(consumer->taken[i]);
    consumer->n_taken = consumer->n_lent = 0;
}

void lg_consumer_stop(LgConsumer *consumer, int32_t partition) {
    if (consumer->n_taken && consumer->taken[0]->partition == partition)
        drop_taken(consumer);
    lg_rdkafka.consume_stop(consumer->topic, partition);
}

/* Once a partition's queue has been full, the library looks again only after a second, or when it has a request for
 * that broker. The answer is of no interest. */
static void wake_fetcher(LgConsumer *consumer, int32_t partition) {
    g_autoptr(List) list = list_new(consumer, partition, 1, RD_KAFKA_OFFSET_END);
    lg_rdkafka.offsets_for_times(consumer->kafka->handle, list, FIRST_WAIT_MS);
    lg_rdkafka.poll(consumer->kafka->handle, 0);
}

static gboolean take_more(LgConsumer *consumer, int32_t partition, gint64 deadline, GError **error) {
    drop_taken(consumer);
    for (int wait_ms = 0; lg_check_cancel(consumer->kafka->cancel, error);
         wait_ms = CLAMP(2 * wait_ms, FIRST_WAIT_MS, LONGEST_WAIT_MS)) {
        ssize_t count =
            lg_rdkafka.consume_batch(consumer->topic, partition, wait_ms, consumer->taken, wait_ms ? 1 : TAKEN_AT_ONCE);
        if (count < 0 || g_get_monotonic_time() >= deadline) {
            consumer->n_taken = MAX(count, 0);
            return fail(consumer, count < 0 ? lg_rdkafka.last_error() : RD_KAFKA_RESP_ERR__TIMED_OUT, "cannot read",
                        consumer->name, error);
        }
        if ((consumer->n_taken = count))
            return TRUE;
        if (wait_ms)
            wake_fetcher(consumer, partition);
    }
    return FALSE;
}

/* The library would go on past some of these, such as a batch that it cannot unpack. */
static gboolean fail_at(LgConsumer *consumer, const rd_kafka_message_t *message, GError **error) {
    g_autofree char *place = g_strdup_printf("%s partition %d", consumer->name, message->partition);
    if (message->err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && message->err != RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE)
        return fail(consumer, message->err, "cannot read", place, error);
    return lg_fail(error, LG_ERROR_STALE, "%s/%s: messages were removed while they were being read; run again",
                   consumer->kafka->connection->name, place);
}

gboolean lg_consumer_next(LgConsumer *consumer, int32_t partition, int64_t end, const rd_kafka_message_t **message,
                          GError **error) {
    for (gint64 deadline = 0;;) {
        if (consumer->n_lent == consumer->n_taken &&
            !take_more(consumer, partition, deadline = deadline ? deadline : deadline_from_now(consumer), error))
            return FALSE;
        const rd_kafka_message_t *next = consumer->taken[consumer->n_lent++];
        if (G_UNLIKELY(next->err) && next->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            return fail_at(consumer, next, error);
        *message = next->offset < end ? next : NULL;
        if (!next->err || !*message)
            return TRUE;
    }
}

void lg_consumer_free(LgConsumer *consumer) {
    drop_taken(consumer);
    g_clear_pointer(&consumer->topic, lg_rdkafka.topic_destroy);
    lg_kafka_free(consumer->kafka);
    g_free(consumer->name);
    g_free(consumer->group);
    g_free(consumer);
}
