#include "mapping/formats/parquet/write_group.h"

struct LgGroupEncoder {
    LgChunkScratch scratch;
    uint64_t n_rows;
    size_t n_chunks;
    LgChunkEncoder *chunks[];
};

void lg_row_group_free(LgRowGroup *group) {
    for (size_t i = 0; i < group->n_chunks; i++) {
        g_clear_pointer(&group->chunks[i].dictionary_page, g_bytes_unref);
        g_bytes_unref(group->chunks[i].data_pages);
    }
    g_free(group);
}

LgGroupEncoder *lg_group_encoder_new(const LgParquetLayout *layout) {
    LgGroupEncoder *encoder = g_malloc0(sizeof *encoder + layout->n_leaves * sizeof *encoder->chunks);
    LgChunkScratch *scratch = &encoder->scratch;
    lg_arena_init(&scratch->texts, layout->pool);
    scratch->values = scratch->page = scratch->compressed = (LgBuffer){.pool = layout->pool};
    encoder->n_chunks = layout->n_leaves;
    for (size_t i = 0; i < encoder->n_chunks; i++)
        encoder->chunks[i] = lg_chunk_encoder_new(&layout->leaves[i], layout->codec, scratch);
    return encoder;
}

void lg_group_encoder_free(LgGroupEncoder *encoder) {
    for (size_t i = 0; i < encoder->n_chunks; i++)
        lg_chunk_encoder_free(encoder->chunks[i]);
    lg_arena_clear(&encoder->scratch.texts);
    lg_buffer_clear(&encoder->scratch.values);
    lg_buffer_clear(&encoder->scratch.page);
    lg_buffer_clear(&encoder->scratch.compressed);
    g_free(encoder);
}

void lg_group_encoder_add(LgGroupEncoder *encoder, const LgColumn *columns, size_t n_rows) {
    for (size_t i = 0; i < encoder->n_chunks; i++)
        lg_chunk_encoder_add(encoder->chunks[i], &columns[i], n_rows);
    encoder->n_rows += n_rows;
}

LgRowGroup *lg_group_encoder_finish(LgGroupEncoder *encoder) {
    if (!encoder->n_rows)
        return NULL;
    LgRowGroup *group = g_malloc(sizeof *group + encoder->n_chunks * sizeof *group->chunks);
    group->n_rows = encoder->n_rows;
    group->n_chunks = encoder->n_chunks;
    for (size_t i = 0; i < encoder->n_chunks; i++)
        group->chunks[i] = lg_chunk_encoder_finish(encoder->chunks[i]);
    lg_arena_reset(&encoder->scratch.texts);
    encoder->n_rows = 0;
    return group;
}
