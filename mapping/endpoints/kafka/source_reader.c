#include "mapping/endpoints/kafka/source_reader.h"

#include "common/units.h"
#include "mapping/endpoints/kafka/source_metadata.h"
#include "mapping/formats/sweep.h"

#define SAMPLE_BYTES LG_MIB
enum { SAMPLE_SLICES = 256 };

typedef struct {
    LgReader base;
    LgTopicSlicer *slicer;
    LgDecoder *decoder;
    LgNeed *needs;
    GPtrArray *sample;   /* LgMessages: the first slices, kept so that they are fetched once. */
    uint64_t n_given;    /* Slices, in this pass. */
    bool is_past_sample; /* The slicer is. */
} Reader;

typedef struct {
    LgSlice base;
    LgMessages *messages;
    uint64_t number;
    size_t n_read;
} Slice;

typedef struct {
    LgSweep sweep;
    Reader *reader;
} Survey;

static void begin_pass(Reader *reader) {
    reader->n_given = 0;
    if (!reader->is_past_sample)
        return;
    g_ptr_array_set_size(reader->sample, 0);
    lg_topic_slicer_rewind(reader->slicer);
}

static gboolean next_slice(LgReader *self, LgSlice **out, GError **error) {
    Reader *reader = (Reader *)self;
    LgMessages *messages = NULL;
    *out = NULL;
    if (reader->n_given < reader->sample->len) {
        messages = g_atomic_rc_box_acquire(reader->sample->pdata[reader->n_given]);
    } else if (!lg_topic_slicer_is_done(reader->slicer)) {
        reader->is_past_sample = true;
        if (!lg_topic_slicer_next(reader->slicer, &messages, error))
            return FALSE;
    }
    if (messages) {
        Slice slice = {{messages->range, messages->n_bytes, messages->n_skipped}, messages, reader->n_given++};
        *out = g_memdup2(&slice, sizeof slice);
    }
    return TRUE;
}

static void free_slice(LgSlice *slice) {
    lg_messages_unref(((Slice *)slice)->messages);
    g_free(slice);
}

static gboolean take_schema(Reader *reader, GError **error) {
    LgDecoder *decoder = reader->decoder;
    LgReader *base = &reader->base;
    if (!decoder->ops->settle(decoder, !base->guessed, error))
        return FALSE;
    g_ptr_array_set_size(base->notes, 0);
    for (guint i = 0; decoder->notes && i < decoder->notes->len; i++)
        g_ptr_array_add(base->notes, g_strdup(decoder->notes->pdata[i]));
    g_clear_pointer(&base->schema, lg_schema_free);
    const LgTopicSpec *spec = reader->slicer->spec;
    base->schema =
        spec->metadata ? lg_topic_metadata_schema(decoder->schema, spec, base->notes) : lg_schema_copy(decoder->schema);
    return TRUE;
}

static gboolean split(LgSweep *sweep, LgSlice **slice, GError **error) {
    return next_slice(&((Survey *)sweep)->reader->base, slice, error);
}

static gpointer examine_slices(gpointer sweep) {
    LgDecoder *decoder = ((Survey *)sweep)->reader->decoder;
    GError *error = NULL;
    for (Slice *slice; (slice = (Slice *)lg_sweep_take_turn(sweep, g_steal_pointer(&error))); free_slice(&slice->base))
        decoder->ops->examine(decoder, slice->messages->values, slice->messages->count, slice->number, &error);
    return NULL;
}

static gboolean settle_types(LgReader *self, GError **error) {
    Reader *reader = (Reader *)self;
    if (!self->guessed)
        return TRUE;
    const LgReadRequest *request = reader->slicer->request;
    Survey survey = {{split, examine_slices, request->cancel}, reader};
    begin_pass(reader);
    self->guessed = FALSE;
    return lg_sweep_run(&survey.sweep, request->n_threads, error) && take_schema(reader, error);
}

static gboolean start(LgReader *self, const LgNeed *needs, GError **error) {
    Reader *reader = (Reader *)self;
    g_free(reader->needs);
    reader->needs = g_memdup2(needs, self->schema->count * sizeof *needs);
    begin_pass(reader);
    return TRUE;
}

static gboolean next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    const Reader *reader = (const Reader *)self;
    const LgTopicSlicer *slicer = reader->slicer;
    Slice *slice = (Slice *)base;
    size_t count = MIN(slice->messages->count - slice->n_read, LG_BATCH_ROWS);
    if (!count)
        return FALSE;
    const LgView *values = slice->messages->values + slice->n_read;
    const LgMessageFacts *facts = slice->messages->facts + slice->n_read;
    *batch = reader->decoder->ops->decode(reader->decoder, values, count, reader->needs, context);
    if (context->stop)
        return FALSE;
    slice->n_read += batch->n_rows;

    const LgInput *input = slicer->request->inputs->pdata[base->input];
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, batch->n_rows);
    for (size_t row = 0; row < batch->n_rows; row++)
        origins[row] = lg_origin(base->input, facts[row].offset - input->first_number + 1);
    batch->origins = origins;
    context->records = slicer->spec->format == LG_MESSAGES_JSON ? values : NULL;
    if (slicer->spec->metadata)
        lg_topic_metadata_add(batch, self->schema, reader->needs, slicer->spec->base.place.location.path,
                              g_array_index(slicer->ranges, LgTopicRange, base->input).partition, facts, context);
    return TRUE;
}

static void free_reader(LgReader *self) {
    Reader *reader = (Reader *)self;
    g_ptr_array_unref(reader->sample);
    g_ptr_array_unref(self->notes);
    g_clear_pointer(&self->schema, lg_schema_free);
    g_free(reader->needs);
    g_free(reader);
}

static gboolean read_sample(Reader *reader, GError **error) {
    LgDecoder *decoder = reader->decoder;
    for (uint64_t n_bytes = 0; n_bytes < SAMPLE_BYTES && reader->sample->len < SAMPLE_SLICES;) {
        LgMessages *messages;
        if (!lg_topic_slicer_next(reader->slicer, &messages, error))
            return FALSE;
        if (!messages)
            break;
        g_ptr_array_add(reader->sample, messages);
        n_bytes += messages->n_bytes + messages->count;
        if (decoder->ops->examine &&
            !decoder->ops->examine(decoder, messages->values, messages->count, reader->sample->len, error))
            return FALSE;
    }
    reader->base.guessed = decoder->ops->examine && !lg_topic_slicer_is_done(reader->slicer);
    return take_schema(reader, error) && (decoder->schema->count || settle_types(&reader->base, error));
}

LgReader *lg_topic_reader_open(LgTopicSlicer *slicer, LgDecoder *decoder, bool *is_empty, GError **error) {
    static const LgReaderOps ops = {settle_types, start, next_slice, next_batch, free_slice, free_reader};
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){{&ops, .notes = g_ptr_array_new_with_free_func(g_free), .may_gain_fields = TRUE},
                       slicer,
                       decoder,
                       .sample = g_ptr_array_new_with_free_func((GDestroyNotify)lg_messages_unref)};
    if (!read_sample(reader, error)) {
        free_reader(&reader->base);
        return NULL;
    }
    *is_empty = !slicer->n_messages;
    return &reader->base;
}
