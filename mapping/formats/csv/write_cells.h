/* The text of CSV cells, just as it goes into the file. */
#pragma once
#include "mapping/formats/csv/write_layout.h"

/* The `print` of an LgCellStyle whose `data` is an LgCsvLayout. */
gboolean lg_csv_column_cells(const void *data, const LgColumn *column, size_t first, size_t count, LgArena *arena,
                             LgView *cells, GError **error);
