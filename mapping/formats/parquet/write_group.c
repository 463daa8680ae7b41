#include "mapping/formats/parquet/write_group.h"

#include "mapping/formats/parquet/reuse.h"

/* Encodes a run of neighbouring fields. */
struct LgGroupEncoder {
    const LgParquetLayout *layout;
    size_t first_field, n_fields, first_leaf, n_leaves;
    LgChunkScratch scratch;
    uint64_t n_rows;
    LgChunkEncoder *chunks[];
};

static LgRowGroup *new_group(const LgParquetLayout *layout, uint64_t n_rows) {
    LgRowGroup *group = g_malloc0(sizeof *group + layout->n_leaves * sizeof *group->chunks);
    group->n_rows = n_rows;
    group->n_chunks = layout->n_leaves;
    return group;
}

void lg_row_group_free(LgRowGroup *group) {
    for (size_t i = 0; i < group->n_chunks; i++)
        g_clear_pointer(&group->chunks[i].pages, g_ptr_array_unref);
    g_free(group);
}

gboolean lg_row_group_send(LgRowGroup *group, size_t end, LgSink *sink, GError **error) {
    while (group->n_sent < end) {
        g_autoptr(GPtrArray) pages = g_steal_pointer(&group->chunks[group->n_sent++].pages);
        for (guint i = 0; i < pages->len; i++)
            if (!sink->write(sink, pages->pdata[i], error))
                return FALSE;
    }
    return TRUE;
}

static LgGroupEncoder *new_encoder(const LgParquetLayout *layout, size_t first_field, size_t n_fields,
                                   size_t first_leaf, size_t n_leaves) {
    LgGroupEncoder *encoder = g_malloc(sizeof *encoder + n_leaves * sizeof *encoder->chunks);
    *encoder = (LgGroupEncoder){layout, first_field, n_fields, first_leaf, n_leaves};
    LgChunkScratch *scratch = &encoder->scratch;
    lg_arena_init(&scratch->texts, layout->pool);
    scratch->values = scratch->page = scratch->compressed = (LgBuffer){.pool = layout->pool};
    for (size_t i = 0; i < n_leaves; i++)
        encoder->chunks[i] = lg_chunk_encoder_new(&layout->leaves[first_leaf + i], layout->codec, scratch);
    return encoder;
}

LgGroupEncoder *lg_group_encoder_new(const LgParquetLayout *layout) {
    return new_encoder(layout, 0, layout->n_fields, 0, layout->n_leaves);
}

void lg_group_encoder_free(LgGroupEncoder *encoder) {
    for (size_t i = 0; i < encoder->n_leaves; i++)
        lg_chunk_encoder_free(encoder->chunks[i]);
    lg_arena_clear(&encoder->scratch.texts);
    lg_buffer_clear(&encoder->scratch.values);
    lg_buffer_clear(&encoder->scratch.page);
    lg_buffer_clear(&encoder->scratch.compressed);
    g_free(encoder);
}

void lg_group_encoder_add(LgGroupEncoder *encoder, LgContext *context, const LgBatch *batch) {
    LgChunkEncoder **chunk = encoder->chunks;
    for (size_t i = 0; i < encoder->n_fields; i++) {
        const LgParquetBranch *field = &encoder->layout->fields[encoder->first_field + i];
        if (batch->columns[i].form == LG_STORED) {
            chunk++;
            continue;
        }
        LgLeafRows *rows = lg_arena_new(&context->arena, LgLeafRows, field->n_leaves);
        lg_parquet_shred(encoder->layout, field, context, batch->columns[i], batch->n_rows, rows);
        for (size_t leaf = 0; leaf < field->n_leaves; leaf++)
            lg_chunk_encoder_add(*chunk++, rows[leaf]);
    }
    encoder->n_rows += batch->n_rows;
}

static void finish_chunks(LgGroupEncoder *encoder, LgRowGroup *group) {
    for (size_t i = 0; i < encoder->n_leaves; i++)
        group->chunks[encoder->first_leaf + i] = lg_chunk_encoder_finish(encoder->chunks[i]);
    lg_arena_reset(&encoder->scratch.texts);
    encoder->n_rows = encoder->scratch.spare = 0;
}

LgRowGroup *lg_group_encoder_finish(LgGroupEncoder *encoder) {
    if (!encoder->n_rows)
        return NULL;
    LgRowGroup *group = new_group(encoder->layout, encoder->n_rows);
    finish_chunks(encoder, group);
    return group;
}

/* A row group that is made a field at a time, from one of `gather` and `wholes`. */
typedef struct {
    const LgParquetLayout *layout;
    LgRowGroup *group;
    LgSink *sink; /* Or NULL. */
    const LgGather *gather;
    const LgWholeChunk *wholes;

    GMutex lock; /* Guards the sink and the rest. So while the sink waits, no more pages pile up. */
    bool *is_made;
    size_t next_field;
    size_t failed_field; /* The first one, whose error it is. */
    GError *error;
} Making;

static LgGroupEncoder *new_field_encoder(const Making *making, size_t position) {
    const LgParquetBranch *field = &making->layout->fields[position];
    LgGroupEncoder *encoder = new_encoder(making->layout, position, 1, field->first_leaf, field->n_leaves);
    if (!field->n_members)
        lg_chunk_encoder_expect(encoder->chunks[0], making->group->n_rows);
    return encoder;
}

static void encode_gathered(const Making *making, size_t position, LgContext *context) {
    LgGroupEncoder *encoder = new_field_encoder(making, position);
    for (size_t i = 0; i < lg_gather_n_batches(making->gather); i++) {
        lg_arena_reset(&context->arena);
        LgBatch batch = lg_gather_batch(making->gather, i, position, 1, &context->arena);
        lg_group_encoder_add(encoder, context, &batch);
    }
    finish_chunks(encoder, making->group);
    lg_group_encoder_free(encoder);
}

static void admit_and_add(const LgBatch *batch, LgContext *context, void *data) {
    LgGroupEncoder *encoder = data;
    const LgParquetLayout *layout = encoder->layout;
    lg_parquet_admit(layout, &layout->fields[encoder->first_field], context, batch->columns[0], batch->n_rows);
    if (!context->stop)
        lg_group_encoder_add(encoder, context, batch);
}

static void take_whole(const Making *making, size_t position, LgContext *context) {
    const LgParquetLayout *layout = making->layout;
    const LgWholeChunk *whole = &making->wholes[position];
    size_t leaf = layout->fields[position].first_leaf;
    g_assert(whole->n_rows == making->group->n_rows);
    g_autoptr(GBytes) bytes = lg_whole_chunk_fetch(whole, &context->stop);
    if (!bytes || lg_chunk_reuse(whole, bytes, &layout->leaves[leaf], layout->codec, &context->arena,
                                 &making->group->chunks[leaf]))
        return;
    LgGroupEncoder *encoder = new_field_encoder(making, position);
    lg_whole_chunk_decode(whole, bytes, context, admit_and_add, encoder);
    finish_chunks(encoder, making->group);
    lg_group_encoder_free(encoder);
}

static void send_ready(Making *making) {
    while (!making->error && making->next_field < making->layout->n_fields && making->is_made[making->next_field]) {
        const LgParquetBranch *field = &making->layout->fields[making->next_field++];
        if (!lg_row_group_send(making->group, field->first_leaf + field->n_leaves, making->sink, &making->error))
            making->failed_field = 0;
    }
}

static void make_field(size_t position, LgContext *context, void *data) {
    Making *making = data;
    g_mutex_lock(&making->lock);
    bool is_wanted = position < making->failed_field;
    g_mutex_unlock(&making->lock);
    if (is_wanted && making->gather)
        encode_gathered(making, position, context);
    else if (is_wanted && making->wholes[position].footer)
        take_whole(making, position, context);

    g_autoptr(GError) failure = g_steal_pointer(&context->stop);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&making->lock);
    if (failure && position < making->failed_field) {
        g_clear_error(&making->error);
        making->error = g_steal_pointer(&failure);
        making->failed_field = position;
    }
    making->is_made[position] = true;
    if (making->sink)
        send_ready(making);
}

static gboolean make_fields(Making *making, size_t size, GError **error) {
    g_autofree bool *is_made = making->is_made = g_new0(bool, making->layout->n_fields);
    making->failed_field = SIZE_MAX;
    g_mutex_init(&making->lock);
    lg_each_column(making->layout->n_fields, size, making->layout->pool, make_field, making);
    g_mutex_clear(&making->lock);
    if (making->error)
        g_propagate_error(error, making->error);
    return !making->error;
}

LgRowGroup *lg_row_group_of_gathered(const LgParquetLayout *layout, const LgGather *gather, LgSink *sink,
                                     GError **error) {
    g_autoptr(LgRowGroup) group = new_group(layout, gather->n_rows);
    return make_fields(&(Making){layout, group, sink, gather}, gather->size, error) ? g_steal_pointer(&group) : NULL;
}

gboolean lg_row_group_take_wholes(LgRowGroup *group, const LgParquetLayout *layout, const LgWholeChunk *wholes,
                                  LgSink *sink, GError **error) {
    size_t size = 0;
    for (size_t i = 0; sink && i < layout->n_fields; i++)
        size += wholes[i].place.length;
    return make_fields(&(Making){layout, group, sink, .wholes = wholes}, size, error);
}
