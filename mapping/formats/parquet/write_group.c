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
    LgRowGroup *group = g_malloc(sizeof *group + layout->n_leaves * sizeof *group->chunks);
    group->n_rows = n_rows;
    group->n_chunks = layout->n_leaves;
    return group;
}

void lg_row_group_free(LgRowGroup *group) {
    for (size_t i = 0; i < group->n_chunks; i++) {
        g_clear_pointer(&group->chunks[i].dictionary_page, g_bytes_unref);
        g_bytes_unref(group->chunks[i].data_pages);
    }
    g_free(group);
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
} Gathered;

static void encode_field(const LgGather *gather, size_t position, LgContext *context, void *data) {
    const Gathered *gathered = data;
    const LgParquetBranch *field = &gathered->layout->fields[position];
    LgGroupEncoder *encoder = new_encoder(gathered->layout, position, 1, field->first_leaf, field->n_leaves);
    for (size_t i = 0; i < lg_gather_n_batches(gather); i++) {
        lg_arena_reset(&context->arena);
        LgBatch batch = lg_gather_batch(gather, i, position, 1, &context->arena);
        lg_group_encoder_add(encoder, context, &batch);
    }
    finish_chunks(encoder, gathered->group);
    lg_group_encoder_free(encoder);
}

LgRowGroup *lg_row_group_of_gathered(const LgParquetLayout *layout, const LgGather *gather) {
    Gathered gathered = {layout, new_group(layout, gather->n_rows)};
    lg_gather_each_column(gather, encode_field, &gathered);
    return gathered.group;
}
