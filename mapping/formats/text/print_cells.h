/* Runs of values as text, with a loop for each of the commonest types. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/text/print.h"

/* Fills `cells` from rows `first` onwards of a flat column, as lg_print_value() would, with memory from `arena`. */
void lg_print_cells(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena, LgView *cells);

/* The same with another `print`, which should be a constant. It gets LG_PRINT_MAX bytes, and two for quotes. */
G_ALWAYS_INLINE static inline void lg_print_cells_with(size_t (*print)(LgType type, const void *value, char *out),
                                                       const LgColumn *column, size_t first, size_t count, LgView null,
                                                       LgArena *arena, LgView *cells) {
    const LgType type = column->type;
    const size_t width = lg_type_width(type);
    const char *value = (const char *)column->values + first * width;
    const uint64_t *valid = column->valid;
    char *at = lg_arena_take(arena, count * (LG_PRINT_MAX + 2));
    for (size_t i = 0; i < count; i++, value += width) {
        if (type.id == LG_NULL || (valid && !lg_bits_get(valid, first + i))) {
            cells[i] = null;
            continue;
        }
        size_t length = print(type, value, at);
        cells[i] = (LgView){at, length};
        at += length;
    }
    lg_arena_give_back(arena, at);
}
