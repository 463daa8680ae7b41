#include "mapping/formats/text/print_cells.h"

#include "mapping/text/print_digits.h"
#include "mapping/text/print_many.h"

/* Prints what is in the slots of NULLs too. Gives the end, or NULL if these values must be printed one by one. */
static char *print_at_once(LgType type, const void *values, size_t count, bool quoted, char *at, LgView *cells) {
    if (lg_type_is_integer(type))
        return lg_print_decimals(values, count, 0, at, cells);
    if (type.id == LG_DECIMAL && lg_type_storage(type) == LG_STORAGE_INT64)
        return lg_print_decimals(values, count, type.scale, at, cells);
    if (type.id == LG_DOUBLE)
        return lg_print_doubles(values, count, at, cells);
    if (type.id == LG_DATE)
        return lg_print_dates(values, count, quoted, at, cells);
    if (type.id == LG_TIMESTAMP && !type.nanos)
        return lg_print_timestamps(values, count, type.local, quoted, at, cells);
    return NULL;
}

/* Stepping from one set bit to the next spares a branch that scattered NULLs would have mispredicted. */
static char *print_each(LgType type, const char *values, uint64_t valid, bool quoted, char *at, LgView *cells) {
    const size_t width = lg_type_width(type);
    const bool is_whole = lg_type_is_integer(type);
    for (; valid; valid &= valid - 1) {
        size_t i = __builtin_ctzll(valid);
        const void *value = values + i * width;
        *at = '"';
        size_t length = is_whole ? lg_put_decimal(*(const int64_t *)value, 0, at)
                                 : quoted + lg_print_value(type, value, at + quoted);
        at[length] = '"';
        cells[i] = (LgView){at, length + quoted};
        at += length + quoted;
    }
    return at;
}

void lg_print_cells(const LgColumn *column, size_t first, size_t count, LgView null, bool quoted, LgArena *arena,
                    LgView *cells) {
    G_STATIC_ASSERT(LG_PRINT_RUN == 64);
    const LgType type = column->type;
    char *at = lg_arena_take(arena, count * (LG_PRINT_MAX + 2));
    for (size_t row = first, n = 0; row < first + count; row += n, cells += n) {
        n = MIN(first + count - row, LG_PRINT_RUN - row % 64);
        uint64_t all = UINT64_MAX >> (64 - n);
        uint64_t valid = type.id == LG_NULL ? 0 : column->valid ? column->valid[row / 64] >> row % 64 & all : all;
        if (valid) {
            const char *values = (const char *)column->values + row * lg_type_width(type);
            char *end = print_at_once(type, values, n, quoted, at, cells);
            at = end ? end : print_each(type, values, valid, quoted, at, cells);
        }
        for (uint64_t nulls = all & ~valid; nulls; nulls &= nulls - 1)
            cells[__builtin_ctzll(nulls)] = null;
    }
    lg_arena_give_back(arena, at);
}
