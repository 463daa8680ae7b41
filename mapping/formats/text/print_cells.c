#include "mapping/formats/text/print_cells.h"

#include "mapping/text/print_digits.h"

static inline size_t print_whole(LgType type, const void *value, char *out) {
    return lg_put_decimal(*(const int64_t *)value, 0, out);
}

static inline size_t print_narrow_decimal(LgType type, const void *value, char *out) {
    return lg_put_decimal(*(const int64_t *)value, type.scale, out);
}

static inline size_t print_double(LgType type, const void *value, char *out) {
    return lg_print_double(*(const double *)value, out);
}

static inline size_t print_date(LgType type, const void *value, char *out) {
    return lg_print_date(*(const int64_t *)value, out);
}

void lg_print_cells(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena, LgView *cells) {
    if (lg_type_is_integer(column->type))
        lg_print_cells_with(print_whole, column, first, count, null, arena, cells);
    else if (column->type.id == LG_DECIMAL && lg_type_storage(column->type) == LG_STORAGE_INT64)
        lg_print_cells_with(print_narrow_decimal, column, first, count, null, arena, cells);
    else if (column->type.id == LG_DOUBLE)
        lg_print_cells_with(print_double, column, first, count, null, arena, cells);
    else if (column->type.id == LG_DATE)
        lg_print_cells_with(print_date, column, first, count, null, arena, cells);
    else
        lg_print_cells_with(lg_print_value, column, first, count, null, arena, cells);
}
