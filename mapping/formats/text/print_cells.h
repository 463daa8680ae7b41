/* Runs of values as text. */
#pragma once
#include "mapping/column/column.h"

/* Fills `cells` from rows `first` onwards of a flat column, as lg_print_value() would, with memory from `arena`.
 * Dates, times and timestamps may be `quoted`. */
void lg_print_cells(const LgColumn *column, size_t first, size_t count, LgView null, bool quoted, LgArena *arena,
                    LgView *cells);
