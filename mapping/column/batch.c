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
    if (n_rows < batch->n_rows)
        *batch = lg_batch_take(context, batch, rows, n_rows);
}

const LgOrigin *lg_batch_take_origins(LgContext *context, const LgBatch *batch, const uint32_t *rows, size_t n_rows) {
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        origins[i] = batch->origins[rows[i]];
    return origins;
}

LgBatch lg_batch_take(LgContext *context, const LgBatch *batch, const uint32_t *rows, size_t n_rows) {
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, batch->n_columns);
    for (size_t i = 0; i < batch->n_columns; i++)
        columns[i] = lg_column_take(context, &batch->columns[i], rows, n_rows);
    return (LgBatch){n_rows, batch->n_columns, columns, lg_batch_take_origins(context, batch, rows, n_rows)};
}

void lg_batch_append(LgContext *context, LgBatch *batch, LgColumn column) {
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, batch->n_columns + 1);
    for (size_t i = 0; i < batch->n_columns; i++)
        columns[i] = batch->columns[i];
    columns[batch->n_columns++] = column;
    batch->columns = columns;
}

/* Looks at every `stride`th row. The entries of a nested value are taken to be like its first. */
static size_t weigh(const LgColumn *column, size_t first, size_t end, size_t stride) {
    LgStorage storage = lg_type_storage(column->type);
    if (!column->raw && storage != LG_STORAGE_VIEW && storage != LG_STORAGE_SPAN)
        return (end - first) * lg_type_width(column->type);
    size_t total = 0;
    for (size_t row = first; row < end; row += stride) {
        size_t entry = column->form == LG_CONSTANT ? 0 : column->form == LG_DICTIONARY ? column->indexes[row] : row;
        total += 1;
        if (column->raw || storage == LG_STORAGE_VIEW) {
            total += (column->raw ? column->raw[row] : ((const LgView *)column->values)[entry]).length;
            continue;
        }
        LgSpan span = ((const LgSpan *)column->values)[entry];
        for (size_t i = 0; span.count && i < column->type.members->count; i++)
            total += weigh(&column->children[i], span.start, span.start + 1, 1) * span.count;
    }
    return total * stride;
}

size_t lg_batch_weigh(const LgBatch *batch) {
    size_t total = batch->n_rows * sizeof(LgOrigin);
    for (size_t i = 0; i < batch->n_columns; i++)
        if (batch->columns[i].form != LG_ABSENT)
            total += weigh(&batch->columns[i], 0, batch->n_rows, batch->n_rows / 32 + 1);
    return total;
}
