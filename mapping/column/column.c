#include "mapping/column/column.h"

#include <stdatomic.h>
#include <string.h>

static const char padding[LG_PADDING];
const LgView lg_view_empty = {padding};

static uint64_t *bits_new(LgContext *context, size_t n_rows, int fill) {
    size_t size = lg_bits_words(MAX(n_rows, LG_BATCH_ROWS)) * sizeof(uint64_t);
    return memset(lg_arena_take(&context->arena, size), fill, size);
}

uint64_t lg_dictionary_id_new(void) {
    static atomic_uint_fast64_t last;
    return ++last;
}

LgColumn lg_column_new(LgContext *context, LgType type, size_t n_rows) {
    return (LgColumn){
        .type = type, .form = LG_FLAT, .values = lg_arena_take(&context->arena, n_rows * lg_type_width(type))};
}

LgColumn lg_column_new_nullable(LgContext *context, LgType type, size_t n_entries) {
    LgColumn column = lg_column_new(context, type, n_entries);
    column.valid = bits_new(context, n_entries, 0xff);
    return column;
}

void lg_column_set_null(LgContext *context, LgColumn *column, size_t row) {
    if (!column->valid)
        column->valid = bits_new(context, LG_BATCH_ROWS, 0xff);
    lg_bits_unset(column->valid, row);

    size_t width = lg_type_width(column->type);
    if (lg_type_storage(column->type) == LG_STORAGE_VIEW)
        ((LgView *)column->values)[row] = lg_view_empty;
    else
        memset((char *)column->values + row * width, 0, width);
}

LgColumn lg_column_nulls(LgContext *context, LgType type, size_t n_entries) {
    LgColumn column = lg_column_new_nullable(context, type, n_entries);
    for (size_t i = 0; i < n_entries; i++)
        lg_column_set_null(context, &column, i);
    if (!lg_type_is_nested(type))
        return column;
    LgColumn *children = lg_arena_new(&context->arena, LgColumn, type.members->count);
    for (size_t i = 0; i < type.members->count; i++)
        children[i] = lg_column_nulls(context, type.members->items[i].type, 0);
    column.children = children;
    return column;
}

LgColumn lg_column_null_constant(LgContext *context, LgType type) {
    LgColumn column = lg_column_nulls(context, type, 1);
    column.form = LG_CONSTANT;
    return column;
}

/* Called with a constant `width`, so that each copy is one move. */
static inline void *take_entries(LgContext *context, const void *from, size_t width, const uint32_t *rows,
                                 size_t n_rows) {
    char *taken = lg_arena_take(&context->arena, n_rows * width);
    for (size_t i = 0; i < n_rows; i++)
        memcpy(taken + i * width, (const char *)from + rows[i] * width, width);
    return taken;
}

static void take_values(LgContext *context, LgColumn *column, const uint32_t *rows, size_t n_rows) {
    column->values = lg_type_width(column->type) == 8 ? take_entries(context, column->values, 8, rows, n_rows)
                                                      : take_entries(context, column->values, 16, rows, n_rows);
    if (!column->valid)
        return;
    uint64_t *valid = bits_new(context, n_rows, 0);
    for (size_t i = 0; i < n_rows; i++)
        valid[i / 64] |= (uint64_t)lg_bits_get(column->valid, rows[i]) << (i % 64);
    column->valid = valid;
}

void lg_column_flatten(LgContext *context, LgColumn *column, size_t n_rows) {
    static const uint32_t first_entry[LG_BATCH_ROWS];
    g_assert(column->form != LG_ABSENT && column->form != LG_STORED);
    if (column->form == LG_UNREAD)
        column->cells->read(column->cells, context, column, n_rows);
    else if (column->form != LG_FLAT)
        take_values(context, column, column->form == LG_CONSTANT ? first_entry : column->indexes, n_rows);
    column->form = LG_FLAT;
}

LgColumn lg_column_take(LgContext *context, const LgColumn *column, const uint32_t *rows, size_t n_rows) {
    LgColumn taken = *column;
    if (column->form == LG_FLAT)
        take_values(context, &taken, rows, n_rows);
    else if (column->form == LG_DICTIONARY)
        taken.indexes = take_entries(context, column->indexes, sizeof *column->indexes, rows, n_rows);

    if (column->raw && column->form == LG_FLAT && column->raw == column->values)
        taken.raw = taken.values;
    else if (column->raw)
        taken.raw = take_entries(context, column->raw, sizeof *column->raw, rows, n_rows);
    return taken;
}

LgColumn lg_column_member(LgContext *context, const LgColumn *column, size_t n_rows, size_t member, size_t *n_entries) {
    const LgSpan *spans = column->values;
    bool in_place = true;
    size_t total = 0;
    for (size_t row = 0; row < n_rows; row++) {
        in_place &= !spans[row].count || spans[row].start == total;
        total += spans[row].count;
    }
    *n_entries = total;
    if (in_place)
        return column->children[member];

    uint32_t *entries = lg_arena_new(&context->arena, uint32_t, total), *next = entries;
    for (size_t row = 0; row < n_rows; row++)
        for (uint32_t i = 0; i < spans[row].count; i++)
            *next++ = spans[row].start + i;
    return lg_column_take(context, &column->children[member], entries, total);
}
