#include "mapping/formats/messages.h"

#include "mapping/formats/json/source.h"

typedef struct {
    LgDecoder base;
    LgJsonSource *source;
    LgJsonShape *known; /* From earlier runs. */
    GMutex lock;
    LgJsonShape *seen; /* Since it last settled. */
    bool is_whole;
} Decoder;

static const char *start_of(LgView record) {
    static const char nothing[sizeof "{}" + LG_PADDING] = "{}";
    return record.null ? nothing : lg_json_skip_space(record.data);
}

static bool ends_at(LgView record, const char *end) {
    return end && (record.null || lg_json_skip_space(end) == record.data + record.length);
}

/* NULL if the record is one well-formed object. */
static const char *find_flaw(LgView record) {
    LgJsonFlaw flaw;
    const char *start = start_of(record), *end = lg_json_skip(start, LG_MAX_NESTING + 1, &flaw);
    if (!end)
        return flaw.at < record.data + record.length ? flaw.what : "it is cut short";
    return !ends_at(record, end) ? "more follows the first value" : *start != '{' ? "its values have no names" : NULL;
}

static gboolean check_width(const LgJsonShape *shape, GError **error) {
    return shape->members->len <= LG_MAX_FIELDS ||
           lg_fail(error, LG_ERROR_DATA, "the messages have more than the limit of %d different keys", LG_MAX_FIELDS);
}

static gboolean examine(LgDecoder *self, const LgView *records, size_t count, uint64_t number, GError **error) {
    Decoder *decoder = (Decoder *)self;
    LgArena arena;
    lg_arena_init(&arena, decoder->source->request.pool);
    LgJsonSurvey survey = {lg_json_shape_new(), &arena, (number + 1) << 32};
    for (size_t i = 0; i < count && survey.root->members->len <= LG_MAX_FIELDS; i++, lg_arena_reset(&arena))
        if (!find_flaw(records[i]))
            lg_json_survey_add(&survey, start_of(records[i]));
    lg_arena_clear(&arena);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&decoder->lock);
    lg_json_shape_merge(decoder->seen, survey.root);
    return check_width(decoder->seen, error);
}

static gboolean settle(LgDecoder *self, bool is_whole, GError **error) {
    Decoder *decoder = (Decoder *)self;
    LgJsonSource *source = decoder->source;
    lg_json_shape_free(source->shape);
    source->shape = decoder->seen;
    decoder->seen = lg_json_shape_new();
    decoder->is_whole = is_whole;
    lg_json_shape_follow(source->shape, decoder->known);
    g_ptr_array_set_size(source->base.notes, 0);
    gboolean settled = check_width(source->shape, error) && lg_json_source_take_shape(source, error);
    self->schema = source->base.schema;
    return settled;
}

static void reject(const Decoder *decoder, const LgJsonParser *parser, LgView record, LgContext *context, size_t row) {
    const char *flaw = find_flaw(record);
    if (flaw)
        lg_row_error(context, row, "the message is not a JSON object: %s%s", flaw,
                     record.length && !*record.data ? "; if it is Avro, set format: avro" : "");
    else if (lg_json_reject_well_formed(parser, context, row))
        return;
    else if (decoder->is_whole)
        lg_row_error(context, row,
                     "a value is of another kind than earlier messages had there, such as text for a number; "
                     "to take both, declare its field in columns");
    else
        lg_context_stop(context, LG_ERROR_WIDEN, "a message has a key or a kind of value that the first ones lack");
}

static LgBatch decode(LgDecoder *self, const LgView *records, size_t count, const LgNeed *needs, LgContext *context) {
    const LgJsonSource *source = ((Decoder *)self)->source;
    LgJsonWant *wants = lg_arena_new(&context->arena, LgJsonWant, self->schema->count);
    lg_json_source_find_wants(source, needs, wants);
    size_t most_rows = MIN(count, lg_json_source_batch_rows(source)), n_rows = 0;
    LgJsonParser *parser = lg_json_parser_new(source->shape, wants, most_rows, context);
    for (size_t n_missing = 0; n_rows < most_rows && n_missing < LG_JSON_BATCH_MISSING && !context->stop; n_rows++) {
        if (G_UNLIKELY(!ends_at(records[n_rows], lg_json_parse(parser, start_of(records[n_rows])))))
            reject((Decoder *)self, parser, records[n_rows], context, n_rows);
        n_missing += lg_json_parser_n_missing(parser);
    }
    return (LgBatch){n_rows, self->schema->count, lg_json_source_take_columns(source, parser, context, n_rows)};
}

static char *remember(const LgDecoder *self) {
    return lg_json_shape_print(((const Decoder *)self)->source->shape);
}

static void free_decoder(LgDecoder *self) {
    Decoder *decoder = (Decoder *)self;
    decoder->source->base.ops->free(&decoder->source->base);
    lg_json_shape_free(decoder->known);
    lg_json_shape_free(decoder->seen);
    g_mutex_clear(&decoder->lock);
    g_free(decoder);
}

LgDecoder *lg_json_decoder_open(const LgReadRequest *request, const char *remembered, GError **error) {
    static const LgDecoderOps ops = {examine, settle, decode, remember, free_decoder};
    LgJsonSource *source = lg_json_source_new(request, error);
    if (!source)
        return NULL;
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){
        {&ops, NULL, source->base.notes}, source, lg_json_shape_parse(remembered), .seen = lg_json_shape_new()};
    g_mutex_init(&decoder->lock);
    return &decoder->base;
}
