/* Short cuts for the commonest spellings of each type. */
#pragma once
#include "mapping/formats/text/cells.h"

static inline int64_t lg_greatest_integer(LgType type) {
    return INT64_MAX >> (64 - (8 << (type.id - LG_INT8)));
}

/* Fills in the `values` of a column that is not text, and sets its `valid`. Writes a bit to `left` for each row, which
 * is set if the cell has yet to be read. */
void lg_quick_cells_read(const LgFieldReading *reading, LgContext *context, LgColumn *column, size_t n_rows,
                         uint64_t *left);
