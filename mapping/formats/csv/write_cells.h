/* The text of CSV cells, just as it goes into the file. */
#pragma once
#include "mapping/formats/csv/write_layout.h"

/* Fills `cells` from rows `first` onwards of a column that is flat or has `raw`, taking memory from `arena`.
 * Fails with LG_ERROR_DATA on a value that the layout cannot hold. */
gboolean lg_csv_column_cells(const LgCsvLayout *layout, const LgColumn *column, size_t first, size_t count,
                             LgArena *arena, LgView *cells, GError **error);
