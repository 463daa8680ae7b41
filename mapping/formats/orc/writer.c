/* Writes an ORC file. A slice becomes one stripe or more, on its worker. A slice with too little for that carries its
 * rows as they are, and the writer gathers those of neighbouring slices into one stripe. */
#include "mapping/formats/format.h"
#include "mapping/formats/orc/write_footer.h"

typedef struct {
    LgWriter base;
    LgOrcFooter footer;
    LgGatherLimits limits;
    LgGather gathered;
    bool begun;
} Writer;

typedef struct {
    const LgOrcFooter *footer;
    size_t n_columns, n_runs;
    LgOrcWritten *columns;
    GBytes **runs;        /* The streams of each field, and then the stripe's footer. */
    const LgGather *rows; /* While it is being encoded. */
} Stripe;

struct LgPart {
    GPtrArray *stripes;
    LgGather rows; /* Only if there are no stripes. */
};

struct LgEncoder {
    const Writer *writer;
    LgContext scratch;
    LgPart *part;
};

static void free_stripe(Stripe *stripe) {
    for (size_t id = 0; id < stripe->n_columns; id++)
        lg_orc_statistics_clear(&stripe->columns[id].statistics);
    for (size_t i = 0; i < stripe->n_runs; i++)
        g_bytes_unref(stripe->runs[i]);
    g_free(stripe->columns);
    g_free(stripe->runs);
    g_free(stripe);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stripe, free_stripe)

static void encode_field(size_t field, LgContext *scratch, void *data) {
    Stripe *stripe = data;
    const LgOrcFooter *footer = stripe->footer;
    stripe->runs[field] =
        lg_orc_write_field(stripe->rows, field, footer->codec, scratch, &stripe->columns[footer->fields[field]]);
}

/* Uses up the rows. A worker brings its `scratch`; without one, the fields are shared among threads. */
static Stripe *encode_stripe(const LgOrcFooter *footer, LgGather *rows, LgContext *scratch) {
    Stripe *stripe = g_new(Stripe, 1);
    *stripe = (Stripe){footer,
                       footer->types->len,
                       footer->n_fields + 1,
                       g_new0(LgOrcWritten, footer->types->len),
                       g_new(GBytes *, footer->n_fields + 1),
                       rows};
    stripe->columns[0].statistics.count = rows->n_rows;
    if (!scratch)
        lg_each_column(footer->n_fields, rows->size, footer->pool, encode_field, stripe);
    for (size_t field = 0; scratch && field < footer->n_fields; field++) {
        encode_field(field, scratch, stripe);
        lg_arena_reset(&scratch->arena);
    }
    stripe->runs[footer->n_fields] = lg_orc_stripe_footer(footer, stripe->columns);
    lg_gather_reset(rows);
    return stripe;
}

static void free_part(LgPart *part) {
    g_ptr_array_unref(part->stripes);
    lg_gather_clear(&part->rows);
    g_free(part);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    LgEncoder *encoder = g_new0(LgEncoder, 1);
    encoder->writer = (const Writer *)self;
    lg_context_init(&encoder->scratch, encoder->writer->footer.pool);
    return encoder;
}

static void free_encoder(LgEncoder *encoder) {
    g_clear_pointer(&encoder->part, free_part);
    lg_context_clear(&encoder->scratch);
    g_free(encoder);
}

static void end_stripe(LgEncoder *encoder) {
    LgPart *part = encoder->part;
    g_ptr_array_add(part->stripes, encode_stripe(&encoder->writer->footer, &part->rows, &encoder->scratch));
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    if (!encoder->part) {
        encoder->part = g_new(LgPart, 1);
        encoder->part->stripes = g_ptr_array_new_with_free_func((GDestroyNotify)free_stripe);
        lg_gather_init(&encoder->part->rows, encoder->writer->footer.pool);
    }
    for (size_t i = 0; i < batch->n_columns; i++)
        if (batch->columns[i].form == LG_UNREAD)
            lg_batch_values(context, batch, i);
    if (context->stop)
        return;
    if (encoder->part->rows.size >= 2 * encoder->writer->limits.full)
        end_stripe(encoder);
    lg_gather_add(&encoder->part->rows, context, batch);
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = encoder->part;
    if (part->rows.n_rows && (part->stripes->len || part->rows.size >= encoder->writer->limits.alone))
        end_stripe(encoder);
    return g_steal_pointer(&encoder->part);
}

static gboolean begin_file(Writer *writer, LgSink *sink, GError **error) {
    if (writer->begun)
        return TRUE;
    writer->begun = true;
    g_autoptr(GBytes) magic = g_bytes_new_static(LG_ORC_MAGIC, strlen(LG_ORC_MAGIC));
    return sink->write(sink, magic, error);
}

static gboolean write_stripe(Writer *writer, const Stripe *stripe, LgSink *sink, GError **error) {
    lg_orc_footer_add(&writer->footer, stripe->columns, g_bytes_get_size(stripe->runs[stripe->n_runs - 1]));
    for (size_t i = 0; i < stripe->n_runs; i++)
        if (g_bytes_get_size(stripe->runs[i]) && !sink->write(sink, stripe->runs[i], error))
            return FALSE;
    return TRUE;
}

static gboolean write_gathered(Writer *writer, LgSink *sink, GError **error) {
    if (!writer->gathered.n_rows)
        return TRUE;
    g_autoptr(Stripe) stripe = encode_stripe(&writer->footer, &writer->gathered, NULL);
    return write_stripe(writer, stripe, sink, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (!begin_file(writer, sink, error))
        return FALSE;
    for (guint i = 0; i < part->stripes->len; i++)
        if (!write_gathered(writer, sink, error) || !write_stripe(writer, part->stripes->pdata[i], sink, error))
            return FALSE;
    lg_gather_take(&writer->gathered, &part->rows);
    return writer->gathered.size < writer->limits.full || write_gathered(writer, sink, error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (!begin_file(writer, sink, error) || !write_gathered(writer, sink, error))
        return FALSE;
    g_autoptr(GBytes) footer = lg_orc_footer_finish(&writer->footer);
    return sink->write(sink, footer, error);
}

static void free_writer(LgWriter *self) {
    Writer *writer = (Writer *)self;
    lg_gather_clear(&writer->gathered);
    lg_orc_footer_clear(&writer->footer);
    g_free(writer);
}

static gboolean check_request(const LgWriteRequest *request, GError **error) {
    if (request->existing)
        return lg_fail(error, LG_ERROR_USAGE,
                       "rows cannot be appended to an ORC file\n"
                       "  end the path with / to add a part file to a folder, or set if_exists: overwrite");
    if (request->codec > LG_CODEC_LZ4)
        return lg_fail(error, LG_ERROR_USAGE, "ORC is not written with %s; use snappy, zstd, gzip, lz4 or none",
                       lg_codec_names[request->codec]);
    return TRUE;
}

LgWriter *lg_orc_writer_open(const LgWriteRequest *request, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    if (!check_request(request, error))
        return NULL;
    LgCodec codec = request->codec == LG_CODEC_DEFAULT ? LG_CODEC_SNAPPY : request->codec;
    Writer *writer = g_new0(Writer, 1);
    writer->base = (LgWriter){.ops = &ops, .need = LG_NEED_VALUES};
    lg_orc_footer_init(&writer->footer, request->schema, codec == LG_CODEC_GZIP ? LG_CODEC_DEFLATE : codec,
                       request->pool);
    writer->limits = lg_gather_limits(writer->footer.types->len, request->pool);
    lg_gather_init(&writer->gathered, request->pool);
    return &writer->base;
}
