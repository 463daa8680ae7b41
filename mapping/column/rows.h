/* Rows as runs of bytes, to be held, regrouped or spilled and read back by the same process. A row is its cells in
 * order, each a byte that tells NULL, a number or the length of a view, and then the value. See packed.h for batches.
 */
#pragma once
#include "common/buffer.h"
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"

#define LG_NULL_CELL 255 /* The whole of one. */

/* The column as LG_FLAT text, whose NULLs are empty and marked as in `raw`. `as_typed` prefers a source's own cells. */
LgColumn lg_column_as_text(LgContext *context, LgColumn *column, size_t n_rows, bool as_typed);

/* Each row's bytes, in the arena: its cells. A column is LG_FLAT, or
 * LG_UNREAD to have its cells packed as typed. */
LgView *lg_rows_pack(LgContext *context, const LgColumn *columns, size_t n_columns, size_t n_rows);

/* The LG_FLAT column of the cells at `cursors`, each of which it moves on. Views point into the rows, which must be
 * padded, and mark their NULLs as in `raw`. */
LgColumn lg_rows_take_values(LgContext *context, LgType type, const char **cursors, size_t n_rows);

/* The same where cells of a number or a moment may have been packed as typed. If any was, the column has only `raw`. */
LgColumn lg_rows_take_as_typed(LgContext *context, LgType type, const char **cursors, size_t n_rows);
