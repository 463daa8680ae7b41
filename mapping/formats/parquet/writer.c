/* Writes a Parquet file. A slice becomes one row group, on its worker. A slice with too little for that carries its
 * rows as they are, and the writer gathers those of neighbouring slices into one row group. Columns that are
 * LG_STORED are taken whole at the slice's end or, if they are large, when its turn comes. */
#include "mapping/formats/writer.h"

#include "mapping/formats/parquet/write_footer.h"

/* More columns than this are best encoded one by one, from gathered rows: each has a dictionary to keep in the cache.
 */
enum { MOST_SIDE_BY_SIDE = 128 };

typedef struct {
    LgWriter base;
    LgParquetLayout layout;
    LgGatherLimits limits;
    LgParquetFooter footer;
    bool begun;
    LgGather gathered;
} Writer;

struct LgPart {
    LgRowGroup *group; /* Or NULL, and the rows are in `carried`. */
    LgGather carried;
    size_t size;    /* Before encoding. */
    GArray *wholes; /* LgWholeChunk by field, with references, while `group` lacks any. Else NULL. */
    bool is_large;
    GError *failure;
};

struct LgEncoder {
    const Writer *writer;
    LgGroupEncoder *group;
    LgPart *part;
};

static void free_part(LgPart *part) {
    g_clear_pointer(&part->group, lg_row_group_free);
    lg_gather_clear(&part->carried);
    g_clear_pointer(&part->wholes, g_array_unref);
    g_clear_error(&part->failure);
    g_free(part);
}

static void clear_whole(gpointer whole) {
    g_clear_pointer(&((LgWholeChunk *)whole)->footer, lg_footer_unref);
}

static void note_whole(LgPart *part, size_t n_fields, size_t field, const LgWholeChunk *whole) {
    if (!part->wholes) {
        part->wholes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LgWholeChunk)), n_fields);
        g_array_set_clear_func(part->wholes, clear_whole);
    }
    LgWholeChunk *noted = &g_array_index(part->wholes, LgWholeChunk, field);
    if (noted->footer)
        return;
    *noted = *whole;
    lg_footer_ref(whole->footer);
    part->is_large = whole->is_large;
}

static gboolean take_wholes(const Writer *writer, LgPart *part, LgSink *sink, GError **error) {
    g_autoptr(GArray) wholes = g_steal_pointer(&part->wholes);
    return !wholes || lg_row_group_take_wholes(part->group, &writer->layout, (LgWholeChunk *)wholes->data, sink, error);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    LgEncoder *encoder = g_new0(LgEncoder, 1);
    encoder->writer = (const Writer *)self;
    encoder->group = lg_group_encoder_new(&encoder->writer->layout);
    return encoder;
}

static void free_encoder(LgEncoder *encoder) {
    g_clear_pointer(&encoder->part, free_part);
    lg_group_encoder_free(encoder->group);
    g_free(encoder);
}

static void encode_carried(LgEncoder *encoder, LgContext *context) {
    LgGather *carried = &encoder->part->carried;
    for (size_t i = 0; i < lg_gather_n_batches(carried); i++) {
        LgArenaMark mark = lg_arena_mark(&context->arena);
        LgBatch batch = lg_gather_batch(carried, i, 0, SIZE_MAX, &context->arena);
        lg_group_encoder_add(encoder->group, context, &batch);
        lg_arena_rewind(&context->arena, mark);
    }
    lg_gather_reset(carried);
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const LgParquetLayout *layout = &encoder->writer->layout;
    if (!encoder->part) {
        encoder->part = g_new0(LgPart, 1);
        lg_gather_init(&encoder->part->carried, layout->pool);
    }
    LgPart *part = encoder->part;

    for (size_t i = 0; i < layout->n_fields; i++) {
        if (batch->columns[i].form == LG_STORED) {
            note_whole(part, layout->n_fields, i, batch->columns[i].values);
            continue;
        }
        if (batch->columns[i].form == LG_UNREAD)
            lg_batch_values(context, batch, i);
        LgArenaMark mark = lg_arena_mark(&context->arena);
        if (!context->stop)
            part->size += lg_parquet_admit(layout, &layout->fields[i], context, batch->columns[i], batch->n_rows);
        lg_arena_rewind(&context->arena, mark);
        if (context->stop)
            return;
    }

    LgBatch stored = {batch->n_rows, layout->n_fields, batch->columns};
    if (!part->wholes && part->size < encoder->writer->limits.alone) {
        lg_gather_add(&part->carried, context, &stored);
        return;
    }
    encode_carried(encoder, context);
    lg_group_encoder_add(encoder->group, context, &stored);
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = g_steal_pointer(&encoder->part);
    part->group = lg_group_encoder_finish(encoder->group);
    if (!part->is_large)
        take_wholes(encoder->writer, part, NULL, &part->failure);
    return part;
}

static gboolean begin_file(Writer *writer, LgSink *sink, GError **error) {
    if (writer->begun)
        return TRUE;
    writer->begun = true;
    g_autoptr(GBytes) magic = g_bytes_new_static(LG_PARQUET_MAGIC, LG_PARQUET_MAGIC_LENGTH);
    return sink->write(sink, magic, error);
}

static gboolean write_group(Writer *writer, LgRowGroup *group, LgSink *sink, GError **error) {
    lg_parquet_footer_add(&writer->footer, group);
    return lg_row_group_send(group, group->n_chunks, sink, error);
}

static gboolean write_gathered(Writer *writer, LgSink *sink, GError **error) {
    if (!writer->gathered.n_rows)
        return TRUE;
    g_autoptr(LgRowGroup) group = lg_row_group_of_gathered(&writer->layout, &writer->gathered, sink, error);
    lg_gather_reset(&writer->gathered);
    return group && write_group(writer, group, sink, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (part->failure) {
        g_propagate_error(error, g_steal_pointer(&part->failure));
        return FALSE;
    }
    if (!begin_file(writer, sink, error))
        return FALSE;
    if (part->group)
        return write_gathered(writer, sink, error) && take_wholes(writer, part, sink, error) &&
               write_group(writer, part->group, sink, error);

    lg_gather_take(&writer->gathered, &part->carried);
    return writer->gathered.size < writer->limits.full || write_gathered(writer, sink, error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (!begin_file(writer, sink, error) || !write_gathered(writer, sink, error))
        return FALSE;
    g_autoptr(GBytes) footer = lg_parquet_footer_finish(&writer->footer, error);
    return footer && sink->write(sink, footer, error);
}

static void free_writer(LgWriter *self) {
    Writer *writer = (Writer *)self;
    lg_gather_clear(&writer->gathered);
    lg_parquet_footer_clear(&writer->footer);
    lg_parquet_layout_clear(&writer->layout);
    g_free(writer);
}

static gboolean check_request(const LgWriteRequest *request, GError **error) {
    if (request->existing)
        return lg_fail(error, LG_ERROR_USAGE,
                       "rows cannot be appended to a Parquet file\n"
                       "  end the path with / to add a part file to a folder, or set if_exists: overwrite");
    return request->codec == LG_CODEC_DEFAULT || lg_parquet_check_codec(request->codec, error);
}

LgWriter *lg_parquet_writer_open(const LgWriteRequest *request, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    if (!check_request(request, error))
        return NULL;

    Writer *writer = g_new0(Writer, 1);
    writer->base = (LgWriter){.ops = &ops, .need = LG_NEED_VALUES, .takes_stored = true};
    lg_gather_init(&writer->gathered, request->pool);
    if (!lg_parquet_layout_init(&writer->layout, request, error)) {
        free_writer(&writer->base);
        return NULL;
    }
    writer->limits = lg_gather_limits(writer->layout.n_leaves, request->pool);
    if (writer->layout.n_leaves > MOST_SIDE_BY_SIDE)
        writer->limits.alone = writer->limits.full;
    lg_parquet_footer_init(&writer->footer, &writer->layout);
    return &writer->base;
}

const LgParquetSummary *lg_parquet_writer_summary(const LgWriter *writer) {
    return &((const Writer *)writer)->footer.summary;
}
