#include "mapping/formats/parquet/read_whole.h"

#include "mapping/formats/parquet/read_leaf.h"

static const LgStoredField *field_of(const LgWholeChunk *whole) {
    return &whole->footer->schema.root.members[whole->field];
}

GBytes *lg_whole_chunk_fetch(const LgWholeChunk *whole, GError **error) {
    const LgPagesSource *source = &whole->source;
    if (!lg_check_cancel(source->cancel, error))
        return NULL;
    if (whole->fetched)
        return g_bytes_new_static(whole->fetched, whole->place.length);
    char *buffer = lg_pool_take(source->pool, whole->place.length);
    g_autoptr(GBytes) bytes = lg_pool_bytes(buffer, whole->place.length);
    if (lg_input_read(source->input, whole->place.offset, whole->place.length, buffer, source->cancel, error))
        return g_steal_pointer(&bytes);
    lg_parquet_fail_in_column(source->input, field_of(whole)->name, error);
    return NULL;
}

void lg_whole_chunk_decode(const LgWholeChunk *whole, GBytes *bytes, LgContext *context, LgTakeBatch take, void *data) {
    LgPages *pages = lg_pages_in_memory(whole->source, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    LgLeafReader *reader = lg_leaf_reader_new(whole->source.leaf, pages, whole->source.pool);
    gboolean sound = lg_leaf_reader_seek(reader, 0, &context->arena, &context->stop);
    for (uint64_t row = 0; !context->stop && row < whole->n_rows; row += whole->batch_rows) {
        LgColumn column;
        LgBatch batch = {MIN(whole->batch_rows, whole->n_rows - row), 1, &column};
        lg_arena_reset(&context->arena);
        if ((sound = lg_field_read(field_of(whole), &reader, batch.n_rows, context, &column)))
            take(&batch, context, data);
    }
    if (!sound)
        lg_parquet_fail_in_column(whole->source.input, field_of(whole)->name, &context->stop);
    lg_leaf_reader_free(reader);
    lg_pages_free(pages);
}
