#include "mapping/column/batch.h"

/* Gives `rows`, or all rows if that is NULL, without the failed ones. */
static const uint32_t *reject_failed(LgContext *context, const LgBatch *batch, const uint32_t *rows, size_t *n_rows) {
    uint32_t *sound = lg_arena_new(&context->arena, uint32_t, *n_rows);
    size_t n_sound = 0;
    for (size_t i = 0; i < *n_rows; i++) {
        sound[n_sound] = rows ? rows[i] : i;
        n_sound += !lg_bits_get(context->failed, sound[n_sound]);
    }
    for (guint i = 0; i < context->row_errors->len; i++) {
        LgRowError *row_error = &g_array_index(context->row_errors, LgRowError, i);
        LgReject reject = {batch->origins[row_error->row], g_steal_pointer(&row_error->message)};
        g_array_append_val(context->rejects, reject);
    }
    lg_context_forget_row_errors(context);
    *n_rows = n_sound;
    return sound;
}

void lg_batch_drop_failed(LgContext *context, LgBatch *batch) {
    if (context->row_errors->len)
        lg_batch_keep(context, batch, NULL, batch->n_rows);
}

void lg_batch_keep(LgContext *context, LgBatch *batch, const uint32_t *rows, size_t n_rows) {
    if (context->row_errors->len)
        rows = reject_failed(context, batch, rows, &n_rows);
    if (n_rows == batch->n_rows)
        return;

    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, batch->n_columns);
    for (size_t i = 0; i < batch->n_columns; i++)
        columns[i] = lg_column_take(context, &batch->columns[i], rows, n_rows);
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        origins[i] = batch->origins[rows[i]];
    *batch = (LgBatch){n_rows, batch->n_columns, columns, origins};
}
