/* Writes a Parquet file. A slice becomes one row group, on its worker. A slice with too little for that carries its
 * rows as they are, and the writer gathers those of neighbouring slices into one row group. */
#include "mapping/formats/writer.h"

#include "mapping/formats/parquet/write_footer.h"

/* In bytes before encoding. */
enum { SMALLEST_GROUP = 1 << 20, GATHERED_GROUP = 8 << 20 };

typedef struct {
    LgWriter base;
    LgParquetLayout layout;
    LgParquetFooter footer;
    bool begun;
    LgGroupEncoder *gatherer;
    size_t gathered_size;
} Writer;

struct LgPart {
    LgRowGroup *group; /* Or NULL, and the rows are in `batches`. */
    GArray *batches;   /* LgBatch, with their columns in `arena`. */
    LgArena arena;
    size_t size;
};

struct LgEncoder {
    const LgParquetLayout *layout;
    LgGroupEncoder *group;
    LgPart *part;
};

static LgPart *new_part(LgPool *pool) {
    LgPart *part = g_new0(LgPart, 1);
    part->batches = g_array_new(FALSE, FALSE, sizeof(LgBatch));
    lg_arena_init(&part->arena, pool);
    return part;
}

static void free_part(LgPart *part) {
    g_clear_pointer(&part->group, lg_row_group_free);
    g_array_unref(part->batches);
    lg_arena_clear(&part->arena);
    g_free(part);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    LgEncoder *encoder = g_new0(LgEncoder, 1);
    encoder->layout = &((const Writer *)self)->layout;
    encoder->group = lg_group_encoder_new(encoder->layout);
    return encoder;
}

static void free_encoder(LgEncoder *encoder) {
    g_clear_pointer(&encoder->part, free_part);
    lg_group_encoder_free(encoder->group);
    g_free(encoder);
}

static void *copy_to(LgArena *arena, const void *data, size_t size) {
    return memcpy(lg_arena_take(arena, size), data, size);
}

static LgColumn copy_column(LgArena *arena, const LgColumn *column, size_t n_rows) {
    LgColumn copy = {.type = column->type, .form = LG_FLAT};
    copy.values = copy_to(arena, column->values, n_rows * lg_type_width(column->type));
    if (column->valid)
        copy.valid = copy_to(arena, column->valid, lg_bits_words(n_rows) * sizeof *column->valid);
    if (lg_type_storage(column->type) != LG_STORAGE_VIEW)
        return copy;

    LgView *views = copy.values;
    size_t size = 1;
    for (size_t row = 0; row < n_rows; row++)
        size += views[row].length;
    char *at = lg_arena_take(arena, size);
    for (size_t row = 0; row < n_rows; row++) {
        const char *text = views[row].data;
        views[row].data = at;
        at = lg_copy_padded(at, text, views[row].length);
    }
    return copy;
}

static void carry(LgPart *part, LgBatch batch) {
    LgColumn *columns = lg_arena_new(&part->arena, LgColumn, batch.n_columns);
    for (size_t i = 0; i < batch.n_columns; i++)
        columns[i] = copy_column(&part->arena, &batch.columns[i], batch.n_rows);
    batch.columns = columns;
    g_array_append_val(part->batches, batch);
}

static void encode_carried(LgPart *part, LgGroupEncoder *group) {
    for (size_t i = 0; i < part->batches->len; i++) {
        const LgBatch *batch = &g_array_index(part->batches, LgBatch, i);
        lg_group_encoder_add(group, batch->columns, batch->n_rows);
    }
    g_array_set_size(part->batches, 0);
    lg_arena_reset(&part->arena);
}

static LgColumn column_to_write(LgContext *context, LgBatch *batch, size_t position) {
    if (batch->columns[position].type.id != LG_NULL)
        return *lg_batch_values(context, batch, position);
    LgColumn text = lg_column_new(context, (LgType){LG_TEXT}, batch->n_rows);
    for (size_t row = 0; row < batch->n_rows; row++)
        lg_column_set_null(context, &text, row);
    return text;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const LgParquetLayout *layout = encoder->layout;
    if (!encoder->part)
        encoder->part = new_part(layout->pool);
    LgPart *part = encoder->part;

    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, layout->n_leaves);
    size_t size = 0;
    for (size_t i = 0; i < layout->n_leaves; i++) {
        columns[i] = column_to_write(context, batch, i);
        if (!context->stop)
            size += lg_parquet_leaf_admit(&layout->leaves[i], context, &columns[i], batch->n_rows);
        if (context->stop)
            return;
    }

    part->size += size;
    if (part->size < SMALLEST_GROUP) {
        carry(part, (LgBatch){.n_rows = batch->n_rows, .n_columns = layout->n_leaves, .columns = columns});
        return;
    }
    encode_carried(part, encoder->group);
    lg_group_encoder_add(encoder->group, columns, batch->n_rows);
}

static LgPart *finish_part(LgEncoder *encoder) {
    encoder->part->group = lg_group_encoder_finish(encoder->group);
    return g_steal_pointer(&encoder->part);
}

static gboolean begin_file(Writer *writer, LgSink *sink, GError **error) {
    if (writer->begun)
        return TRUE;
    writer->begun = true;
    g_autoptr(GBytes) magic = g_bytes_new_static(LG_PARQUET_MAGIC, LG_PARQUET_MAGIC_LENGTH);
    return sink->write(sink, magic, error);
}

static gboolean write_group(Writer *writer, const LgRowGroup *group, LgSink *sink, GError **error) {
    lg_parquet_footer_add(&writer->footer, group);
    for (size_t i = 0; i < group->n_chunks; i++) {
        const LgParquetChunk *chunk = &group->chunks[i];
        if ((chunk->dictionary_page && !sink->write(sink, chunk->dictionary_page, error)) ||
            !sink->write(sink, chunk->data_pages, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_gathered(Writer *writer, LgSink *sink, GError **error) {
    g_autoptr(LgRowGroup) group = lg_group_encoder_finish(writer->gatherer);
    writer->gathered_size = 0;
    return !group || write_group(writer, group, sink, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (!begin_file(writer, sink, error))
        return FALSE;
    if (part->group)
        return write_gathered(writer, sink, error) && write_group(writer, part->group, sink, error);

    encode_carried(part, writer->gatherer);
    writer->gathered_size += part->size;
    return writer->gathered_size < GATHERED_GROUP || write_gathered(writer, sink, error);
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
    lg_group_encoder_free(writer->gatherer);
    lg_parquet_footer_clear(&writer->footer);
    g_free(writer->layout.leaves);
    g_free(writer);
}

static gboolean check_request(const LgWriteRequest *request, GError **error) {
    if (request->existing)
        return lg_fail(error, LG_ERROR_USAGE,
                       "rows cannot be appended to a Parquet file\n"
                       "  end the path with / to add a part file to a folder, or set if_exists: overwrite");
    return TRUE;
}

LgWriter *lg_parquet_writer_open(const LgWriteRequest *request, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    if (!check_request(request, error))
        return NULL;

    const LgSchema *schema = request->schema;
    Writer *writer = g_new0(Writer, 1);
    writer->base = (LgWriter){.ops = &ops, .need = LG_NEED_VALUES};
    writer->layout = (LgParquetLayout){
        .n_leaves = schema->count,
        .leaves = g_new(LgParquetLeaf, schema->count),
        .codec = request->codec == LG_CODEC_DEFAULT ? LG_CODEC_SNAPPY : request->codec,
        .pool = request->pool,
    };
    for (size_t i = 0; i < schema->count; i++)
        writer->layout.leaves[i] = lg_parquet_leaf(&schema->fields[i]);
    lg_parquet_footer_init(&writer->footer, &writer->layout);
    writer->gatherer = lg_group_encoder_new(&writer->layout);
    return &writer->base;
}
