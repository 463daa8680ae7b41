#include "mapping/formats/parquet/write_group.h"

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
    encoder->n_rows = 0;
}

LgRowGroup *lg_group_encoder_finish(LgGroupEncoder *encoder) {
    if (!encoder->n_rows)
        return NULL;
    LgRowGroup *group = new_group(encoder->layout, encoder->n_rows);
    finish_chunks(encoder, group);
    return group;
}

typedef struct {
    const LgParquetLayout *layout;
    LgRowGroup *group;
    int *is_encoded; /* By field. Atomic. */

    GThread *sender; /* Only this thread touches the rest. */
    size_t next_field;
    LgSink *sink;
    GError *error;
} Gathered;

static void send_ready(Gathered *gathered) {
    while (!gathered->error && gathered->next_field < gathered->layout->n_fields &&
           g_atomic_int_get(&gathered->is_encoded[gathered->next_field])) {
        const LgParquetBranch *field = &gathered->layout->fields[gathered->next_field++];
        lg_row_group_send(gathered->group, field->first_leaf + field->n_leaves, gathered->sink, &gathered->error);
    }
}

static void encode_field(const LgGather *gather, size_t position, LgContext *context, void *data) {
    Gathered *gathered = data;
    const LgParquetBranch *field = &gathered->layout->fields[position];
    LgGroupEncoder *encoder = new_encoder(gathered->layout, position, 1, field->first_leaf, field->n_leaves);
    if (!field->n_members)
        lg_chunk_encoder_expect(encoder->chunks[0], gather->n_rows);
    for (size_t i = 0; i < lg_gather_n_batches(gather); i++) {
        lg_arena_reset(&context->arena);
        LgBatch batch = lg_gather_batch(gather, i, position, 1, &context->arena);
        lg_group_encoder_add(encoder, context, &batch);
    }
    finish_chunks(encoder, gathered->group);
    lg_group_encoder_free(encoder);
    g_atomic_int_set(&gathered->is_encoded[position], TRUE);
    if (g_thread_self() == gathered->sender)
        send_ready(gathered);
}

LgRowGroup *lg_row_group_of_gathered(const LgParquetLayout *layout, const LgGather *gather, LgSink *sink,
                                     GError **error) {
    g_autoptr(LgRowGroup) group = new_group(layout, gather->n_rows);
    g_autofree int *is_encoded = g_new0(int, layout->n_fields);
    Gathered gathered = {layout, group, is_encoded, g_thread_self(), .sink = sink};
    lg_gather_each_column(gather, encode_field, &gathered);
    if (!gathered.error)
        return g_steal_pointer(&group);
    g_propagate_error(error, gathered.error);
    return NULL;
}
