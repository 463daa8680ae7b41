/* Rows as runs of bytes, to be held, regrouped or spilled and read back by the same process. A row is its cells in
 * order: a view as its length and its bytes, any other value as a byte that is 0 for NULL and then the value. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"

/* The column as LG_FLAT text, whose NULLs are empty and marked as in `raw`. `as_typed` prefers a source's own cells. */
LgColumn lg_column_as_text(LgContext *context, LgColumn *column, size_t n_rows, bool as_typed);

/* Appends the rows of the `given` columns, which are LG_FLAT, to `out`, and each one's size to `sizes`. */
void lg_rows_pack(LgContext *context, const LgColumn *given, size_t n_columns, size_t n_rows, LgBuffer *out,
                  size_t *sizes);

/* Reads up to `most` rows from `*at`, which it moves on, stopping at `end`. `columns` come with their types and room
 * for that many values; views point into the bytes, which must be padded. Gives the number read. */
size_t lg_rows_unpack(LgContext *context, const char **at, const char *end, LgColumn *columns, size_t n_columns,
                      size_t most);
