/* Writing fixed width: what differs from CSV. */
#pragma once
#include "mapping/formats/csv/write_layout.h"

/* Gives a layout its widths and the order of its columns. LG_ERROR_USAGE. */
gboolean lg_fixed_lay_out(LgCsvLayout *layout, const LgTextWriteOptions *options, GError **error);

/* Fails with LG_ERROR_USAGE unless `line`, the first of a file that rows are to follow, suits the layout. */
gboolean lg_fixed_check_first_line(const LgCsvLayout *layout, const char *line, GError **error);

/* Pads cells of the file's column number `column` to its width. LG_ERROR_DATA if one does not fit. */
gboolean lg_fixed_pad(const LgCsvLayout *layout, size_t column, LgView *cells, size_t count, LgArena *arena,
                      GError **error);
