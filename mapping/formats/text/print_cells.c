#include "mapping/formats/text/print_cells.h"

#include "mapping/text/print_digits.h"

static inline size_t print_whole(LgType type, const void *value, char *out) {
    return lg_put_decimal(*(const int64_t *)value, 0, out);
}

static inline size_t print_narrow_decimal(LgType type, const void *value, char *out) {
    return lg_put_decimal(*(const int64_t *)value, type.scale, out);
}

static inline size_t print_date(LgType type, const void *value, char *out) {
    return lg_print_date(*(const int64_t *)value, out);
}

static inline size_t print_timestamp(LgType type, const void *value, char *out) {
    return lg_print_typed_timestamp(type, *(const int64_t *)value, out);
}

static void print_doubles(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena,
                          LgView *cells) {
    char *text = lg_arena_take(arena, count * LG_PRINT_MAX);
    lg_arena_give_back(arena, lg_print_doubles((const double *)column->values + first, count, text, cells));
    for (size_t i = 0; column->valid && i < count; i++)
        if (!lg_bits_get(column->valid, first + i))
            cells[i] = null;
}

void lg_print_cells(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena, LgView *cells) {
    if (lg_type_is_integer(column->type))
        lg_print_cells_with(print_whole, column, first, count, null, arena, cells);
    else if (column->type.id == LG_DECIMAL && lg_type_storage(column->type) == LG_STORAGE_INT64)
        lg_print_cells_with(print_narrow_decimal, column, first, count, null, arena, cells);
    else if (column->type.id == LG_DOUBLE)
        print_doubles(column, first, count, null, arena, cells);
    else if (column->type.id == LG_DATE)
        lg_print_cells_with(print_date, column, first, count, null, arena, cells);
    else if (column->type.id == LG_TIMESTAMP)
        lg_print_cells_with(print_timestamp, column, first, count, null, arena, cells);
    else
        lg_print_cells_with(lg_print_value, column, first, count, null, arena, cells);
}
