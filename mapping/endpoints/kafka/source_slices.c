#include "mapping/endpoints/kafka/source_slices.h"

#include <inttypes.h>

/* What a message takes up beside its bytes, so that a slice of empty ones ends too. */
enum { OVERHEAD = 16, FIRST_CAPACITY = 256 };

static void clear_messages(void *data) {
    LgMessages *messages = data;
    lg_arena_clear(&messages->arena);
    lg_pool_give(messages->values);
    lg_pool_give(messages->facts);
}

void lg_messages_unref(LgMessages *messages) {
    g_atomic_rc_box_release_full(messages, clear_messages);
}

static void *enlarge(LgPool *pool, void *old, size_t n_used, size_t n_wanted) {
    void *larger = lg_pool_take(pool, n_wanted);
    if (old)
        memcpy(larger, old, n_used);
    lg_pool_give(old);
    return larger;
}

static void make_room(LgMessages *messages) {
    LgPool *pool = messages->arena.pool;
    size_t count = messages->count, capacity = messages->capacity = MAX(FIRST_CAPACITY, count * 4);
    messages->values = enlarge(pool, messages->values, count * sizeof(LgView), capacity * sizeof(LgView));
    messages->facts = enlarge(pool, messages->facts, count * sizeof(LgMessageFacts), capacity * sizeof(LgMessageFacts));
}

static LgView keep(LgMessages *messages, const void *bytes, size_t length) {
    if (!bytes)
        return (LgView){lg_view_empty.data, 0, true};
    char *copy = memcpy(lg_arena_take(&messages->arena, length + 1), bytes, length);
    copy[length] = '\0';
    messages->n_bytes += length;
    return (LgView){copy, length};
}

static gboolean keep_headers(LgMessages *messages, const rd_kafka_message_t *message, LgMessageFacts *facts) {
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = lg_rdkafka.message_headers(message, &headers);
    if (code)
        return code == RD_KAFKA_RESP_ERR__NOENT;
    facts->n_headers = lg_rdkafka.header_cnt(headers);
    LgView *views = lg_arena_new(&messages->arena, LgView, 2 * facts->n_headers);
    for (size_t i = 0; i < facts->n_headers; i++) {
        const char *name;
        const void *value;
        size_t length;
        lg_rdkafka.header_get_all(headers, i, &name, &value, &length);
        views[2 * i] = keep(messages, name, strlen(name));
        views[2 * i + 1] = keep(messages, value, length);
    }
    facts->headers = views;
    return TRUE;
}

static gboolean add(const LgTopicSlicer *slicer, LgMessages *messages, const rd_kafka_message_t *message,
                    int64_t time_ms, GError **error) {
    /* Without its key, a tombstone says nothing. */
    if (!message->payload && !slicer->spec->metadata) {
        messages->n_skipped++;
        return TRUE;
    }
    if (G_UNLIKELY(messages->count == messages->capacity))
        make_room(messages);
    messages->values[messages->count] = keep(messages, message->payload, message->len);
    LgMessageFacts *facts = &messages->facts[messages->count++];
    *facts = (LgMessageFacts){.offset = message->offset, .time_ms = time_ms};
    if (!slicer->spec->metadata)
        return TRUE;
    facts->key = keep(messages, message->key, message->key_len);
    return keep_headers(messages, message, facts) ||
           lg_fail(error, LG_ERROR_DATA, "%s partition %d offset %" PRId64 ": its headers are damaged",
                   slicer->offsets->shown, message->partition, message->offset);
}

static const LgTopicRange *range_at(const LgTopicSlicer *slicer, size_t index) {
    return &g_array_index(slicer->ranges, LgTopicRange, index);
}

void lg_topic_slicer_rewind(LgTopicSlicer *slicer) {
    for (; slicer->current < slicer->n_started; slicer->current++)
        lg_consumer_stop(slicer->offsets->consumer, range_at(slicer, slicer->current)->partition);
    slicer->current = slicer->n_started = slicer->n_messages = 0;
    g_array_set_size(slicer->marks, 0);
    g_array_append_vals(slicer->marks, slicer->offsets->marks->data, slicer->offsets->marks->len);
}

bool lg_topic_slicer_is_done(const LgTopicSlicer *slicer) {
    return slicer->current == slicer->ranges->len || slicer->n_messages == slicer->most_messages;
}

/* A range is fetched from the last message that was read before, to see that it is still the same. */
static gboolean fetch_ahead(LgTopicSlicer *slicer, GError **error) {
    for (; slicer->n_started < MIN(slicer->ranges->len, slicer->current + LG_CONSUMER_FETCHES); slicer->n_started++) {
        int32_t partition = range_at(slicer, slicer->n_started)->partition;
        const LgTopicMark *mark = &g_array_index(slicer->marks, LgTopicMark, partition);
        if (!lg_consumer_start(slicer->offsets->consumer, partition, mark->last < 0 ? mark->next : mark->last, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean fail_different(const LgTopicSlicer *slicer, const rd_kafka_message_t *message, GError **error) {
    g_autofree char *sign = g_strdup_printf("offset %" PRId64 " is not what was read there before", message->offset);
    return lg_topic_offsets_fail_replaced(slicer->offsets, message->partition, sign, error);
}

static gboolean fill(LgTopicSlicer *slicer, LgMessages *messages, GError **error) {
    LgConsumer *consumer = slicer->offsets->consumer;
    const LgTopicRange *range = range_at(slicer, slicer->current);
    LgTopicMark *mark = &g_array_index(slicer->marks, LgTopicMark, range->partition);
    while (mark->next < range->end) {
        if (messages->n_bytes + messages->count * OVERHEAD >= slicer->request->slice_bytes ||
            slicer->n_messages == slicer->most_messages)
            return TRUE;
        const rd_kafka_message_t *message;
        if (!lg_consumer_next(consumer, range->partition, range->end, &message, error))
            return FALSE;
        if (!message)
            break;
        int64_t time_ms = lg_rdkafka.message_timestamp(message, NULL);
        if (G_UNLIKELY(message->offset < mark->next)) {
            if (message->offset == mark->last && time_ms != mark->last_ms)
                return fail_different(slicer, message, error);
            continue;
        }
        if (!add(slicer, messages, message, time_ms, error))
            return FALSE;
        *mark = (LgTopicMark){message->offset + 1, message->offset, time_ms};
        slicer->n_messages++;
    }
    mark->next = range->end;
    lg_consumer_stop(consumer, range->partition);
    slicer->current++;
    return TRUE;
}

gboolean lg_topic_slicer_next(LgTopicSlicer *slicer, LgMessages **out, GError **error) {
    for (*out = NULL; !*out && !lg_topic_slicer_is_done(slicer);) {
        g_autoptr(LgMessages) messages = g_atomic_rc_box_new0(LgMessages);
        lg_arena_init(&messages->arena, slicer->request->pool);
        messages->range = slicer->current;
        if (!fetch_ahead(slicer, error) || !fill(slicer, messages, error))
            return FALSE;
        if (messages->count || messages->n_skipped)
            *out = g_steal_pointer(&messages);
    }
    return TRUE;
}
