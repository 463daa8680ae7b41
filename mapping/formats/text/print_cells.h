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
    const char *values = (const char *)column->values + first * width;
    char *at = lg_arena_take(arena, count * (LG_PRINT_MAX + 2));
    for (size_t i = 0; (column->valid || type.id == LG_NULL) && i < count; i++)
        cells[i] = null;
    /* Stepping from one set bit to the next spares a branch that scattered NULLs would have mispredicted. */
    for (size_t done = 0, n = 0; type.id != LG_NULL && done < count; done += n) {
        size_t row = first + done;
        n = MIN(count - done, 64 - row % 64);
        uint64_t bits = (column->valid ? column->valid[row / 64] >> row % 64 : UINT64_MAX) & UINT64_MAX >> (64 - n);
        for (; bits; bits &= bits - 1) {
            size_t i = done + __builtin_ctzll(bits), length = print(type, values + i * width, at);
            cells[i] = (LgView){at, length};
            at += length;
        }
    }
    lg_arena_give_back(arena, at);
}
