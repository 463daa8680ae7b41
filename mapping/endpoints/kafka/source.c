/* A topic as a kind of source. */
#include <inttypes.h>

#include "mapping/endpoints/kafka/source_reader.h"
#include "mapping/endpoints/kafka/source_values.h"

/* A backlog is published in batches of about this many offsets, so that a crash repeats little. */
enum { REALTIME_BATCH = 1000000 };

typedef struct {
    LgTopicSlicer slicer;
    LgDecoder *decoder;
    bool is_read; /* Its inputs were not put aside. */
} Topic;

static char *types_name(const LgTopicOffsets *offsets) {
    return g_strconcat("types:", offsets->saved_as, NULL);
}

static uint64_t messages_left(const LgTopicSpec *spec, const LgTopicOffsets *offsets) {
    return spec->until.messages ? spec->until.messages - offsets->n_messages : UINT64_MAX;
}

static void add_ranges(LgSource *source, LgTopicSlicer *slicer) {
    const LgTopicOffsets *offsets = slicer->offsets;
    int64_t longest = source->spec->realtime ? REALTIME_BATCH / offsets->marks->len + 1 : INT64_MAX;
    for (guint i = 0; slicer->most_messages && i < offsets->marks->len; i++) {
        int64_t next = g_array_index(offsets->marks, LgTopicMark, i).next;
        LgTopicRange range = {(int32_t)i, next + MIN(g_array_index(offsets->ends, int64_t, i) - next, longest)};
        if (range.end <= next)
            continue;
        g_array_append_val(slicer->ranges, range);
        g_autofree char *shown = g_strdup_printf("%s partition %u", offsets->shown, i);
        lg_source_add_input(source, shown)->first_number = next;
    }
}

static gboolean open_source(LgSource *source, GError **error) {
    const LgTopicSpec *spec = (const LgTopicSpec *)source->spec;
    LgTopicOffsets *offsets = lg_topic_offsets_get(spec, source->session, error);
    if (!offsets)
        return FALSE;
    Topic *topic = source->own = g_new0(Topic, 1);
    topic->slicer = (LgTopicSlicer){offsets,
                                    spec,
                                    &source->request,
                                    g_array_new(FALSE, FALSE, sizeof(LgTopicRange)),
                                    messages_left(spec, offsets),
                                    g_array_new(FALSE, FALSE, sizeof(LgTopicMark))};
    add_ranges(source, &topic->slicer);
    lg_topic_slicer_rewind(&topic->slicer);

    g_autofree char *name = types_name(offsets);
    bool goes_on = offsets->resumes || offsets->n_messages;
    const char *remembered = goes_on ? g_hash_table_lookup(lg_saved_values(source->session->saved), name) : NULL;
    bool is_empty;
    if (!(topic->decoder = lg_topic_decoder_open(source, remembered, error)) ||
        !(source->reader = lg_topic_reader_open(&topic->slicer, topic->decoder, &is_empty, error)))
        return FALSE;
    if (is_empty && (source->session->run || !topic->decoder->schema->count)) {
        source->reader->ops->free(source->reader);
        source->reader = NULL;
        g_ptr_array_set_size(source->request.inputs, 0);
    }
    topic->is_read = source->request.inputs->len > 0;
    return TRUE;
}

static void describe(const LgSource *source, FILE *out) {
    const LgTopicSlicer *slicer = &((Topic *)source->own)->slicer;
    const LgTopicOffsets *offsets = slicer->offsets;
    int64_t n_ahead = 0;
    for (guint i = 0; i < offsets->marks->len; i++)
        n_ahead += g_array_index(offsets->ends, int64_t, i) - g_array_index(offsets->marks, LgTopicMark, i).next;
    fprintf(out, "source     %s (topic, %s, %s, %u %s, %" PRId64 " to read at most)\n", offsets->shown,
            lg_message_format_names[slicer->spec->format], source->spec->realtime ? "realtime" : "batch",
            offsets->marks->len, offsets->marks->len == 1 ? "partition" : "partitions", n_ahead);
    for (guint i = 0; i < source->reader->notes->len; i++)
        fprintf(out, "           %s\n", (char *)source->reader->notes->pdata[i]);
}

/* Its sample has been read even if the run then left the source unread. */
static bool was_put_aside(const LgSource *source) {
    return ((Topic *)source->own)->is_read && !source->request.inputs->len;
}

static gboolean finish(LgSource *source, LgPublication *publication, GError **error) {
    const Topic *topic = source->own;
    LgSaved *saved = source->session->saved;
    if (was_put_aside(source))
        return TRUE;
    lg_topic_offsets_save(topic->slicer.offsets, topic->slicer.marks, saved);
    if (topic->is_read && topic->decoder->ops->remember) {
        g_autofree char *name = types_name(topic->slicer.offsets),
                        *types = topic->decoder->ops->remember(topic->decoder);
        lg_saved_set(saved, name, types);
    }
    return TRUE;
}

static void published(LgSource *source) {
    const LgTopicSlicer *slicer = &((Topic *)source->own)->slicer;
    LgTopicOffsets *offsets = slicer->offsets;
    if (was_put_aside(source))
        return;
    memcpy(offsets->marks->data, slicer->marks->data, slicer->marks->len * sizeof(LgTopicMark));
    offsets->n_messages += slicer->n_messages;
    if (slicer->n_messages)
        offsets->arrived = g_get_monotonic_time();
    lg_topic_offsets_commit(offsets);
}

static void close_source(LgSource *source) {
    g_autofree Topic *topic = source->own;
    if (!topic)
        return;
    lg_topic_slicer_rewind(&topic->slicer);
    g_array_unref(topic->slicer.ranges);
    g_array_unref(topic->slicer.marks);
    if (topic->decoder)
        topic->decoder->ops->free(topic->decoder);
}

/* Whatever its start, a source has arrivals when there is more than the last run read. */
static gboolean has_arrivals(const LgSourceSpec *base, LgSession *session, gboolean *arrived, GError **error) {
    LgTopicSpec spec = *(const LgTopicSpec *)base;
    spec.start = LG_START_SAVED;
    const LgTopicOffsets *offsets = lg_topic_offsets_get(&spec, session, error);
    *arrived = offsets && lg_topic_offsets_have_more(offsets);
    return offsets != NULL;
}

static gboolean glance(const LgSourceSpec *base, LgSession *session, LgFeed *feed, GError **error) {
    const LgTopicSpec *spec = (const LgTopicSpec *)base;
    const LgTopicOffsets *offsets = lg_topic_offsets_get(spec, session, error);
    if (!offsets)
        return FALSE;
    gint64 now = g_get_monotonic_time();
    if (!messages_left(spec, offsets) || (spec->until.time && now - offsets->began >= spec->until.time))
        *feed = LG_FEED_ENDED;
    else if (lg_topic_offsets_have_more(offsets))
        *feed = LG_FEED_ARRIVED;
    else
        *feed = spec->until.idle && now - offsets->arrived >= spec->until.idle ? LG_FEED_IDLE : LG_FEED_QUIET;
    return TRUE;
}

const LgSourceKind lg_kafka_source = {
    .what = "a topic source",
    .spec_size = sizeof(LgTopicSpec),
    .keys = lg_topic_source_keys,
    .check_spec = lg_topic_spec_check,
    .row_word = "offset",
    .counts_from_zero = true,
    .open = open_source,
    .describe = describe,
    .finish = finish,
    .published = published,
    .close = close_source,
    .has_arrivals = has_arrivals,
    .glance = glance,
};
