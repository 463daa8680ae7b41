#include "mapping/endpoints/kafka/source_values.h"

#include "mapping/endpoints/kafka/avro_messages.h"
#include "mapping/endpoints/kafka/source_spec.h"
#include "mapping/text/utf8.h"

typedef struct {
    LgDecoder base;
    LgSchema *schema;
    LgAvroMessages *avro; /* NULL if values are taken whole. */
    LgNameMode names;
} Decoder;

LgColumn lg_topic_bytes_column(LgContext *context, LgType type, const LgView *first, size_t stride, size_t count,
                               const char *advice) {
    LgColumn column = lg_column_new(context, type, count);
    for (size_t row = 0; row < count; row++) {
        LgView view = G_STRUCT_MEMBER(LgView, first, row * stride);
        ((LgView *)column.values)[row] = view;
        bool is_bad = type.id == LG_TEXT && lg_utf8_find_invalid(view.data, view.length);
        if (is_bad)
            lg_row_error(context, row, "%s", advice);
        if (is_bad || view.null)
            lg_column_set_null(context, &column, row);
    }
    return column;
}

static gboolean settle_whole(LgDecoder *self, bool is_whole, GError **error) {
    return TRUE;
}

static LgBatch decode_whole(LgDecoder *self, const LgView *records, size_t count, const LgNeed *needs,
                            LgContext *context) {
    LgColumn *column = lg_arena_new(&context->arena, LgColumn, 1);
    *column = lg_topic_bytes_column(context, self->schema->fields[0].type, records, sizeof *records, count,
                                    "the message is not UTF-8; to keep its bytes, set format: binary");
    return (LgBatch){count, 1, column};
}

static gboolean examine_avro(LgDecoder *self, const LgView *records, size_t count, uint64_t number, GError **error) {
    for (size_t i = 0; i < count; i++)
        if (!records[i].null && !lg_avro_messages_meet(((Decoder *)self)->avro, records[i], error))
            return FALSE;
    return TRUE;
}

static gboolean settle_avro(LgDecoder *self, bool is_whole, GError **error) {
    Decoder *decoder = (Decoder *)self;
    lg_schema_free(decoder->schema);
    self->schema = decoder->schema = lg_avro_messages_settle(decoder->avro, decoder->names);
    return TRUE;
}

static LgBatch decode_avro(LgDecoder *self, const LgView *records, size_t count, const LgNeed *needs,
                           LgContext *context) {
    return lg_avro_messages_decode(((Decoder *)self)->avro, records, count, needs, context);
}

static void free_decoder(LgDecoder *self) {
    Decoder *decoder = (Decoder *)self;
    g_clear_pointer(&decoder->avro, lg_avro_messages_free);
    lg_schema_free(decoder->schema);
    g_free(decoder);
}

LgDecoder *lg_topic_decoder_open(const LgSource *source, const char *remembered, GError **error) {
    static const LgDecoderOps whole_ops = {NULL, settle_whole, decode_whole, NULL, free_decoder};
    static const LgDecoderOps avro_ops = {examine_avro, settle_avro, decode_avro, NULL, free_decoder};
    const LgTopicSpec *spec = (const LgTopicSpec *)source->spec;
    const LgLocation *location = &spec->base.place.location;
    if (spec->format == LG_MESSAGES_JSON)
        return lg_json_decoder_open(&source->request, remembered, error);

    LgAvroMessages *avro = NULL;
    if (spec->format == LG_MESSAGES_AVRO &&
        !(avro =
              lg_avro_messages_open(&spec->avro, location->connection, location->path, source->request.cancel, error)))
        return NULL;
    LgSchema *schema = lg_schema_new();
    if (!avro)
        lg_schema_add(schema, "data", "data", (LgType){spec->format == LG_MESSAGES_TEXT ? LG_TEXT : LG_BINARY});
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){{avro ? &avro_ops : &whole_ops, schema}, schema, avro, source->request.names};
    return &decoder->base;
}
