/* One batch of a slice's rows, as cells. It lives in the context's arena. */
#pragma once
#include "mapping/formats/csv/split.h"

typedef struct {
    const LgCsvSettings *settings;
    const LgCsvLayout *layout;
    LgCsvIndex index;
    size_t count;
    uint32_t *first_cells; /* By row. */
    LgOrigin *origins;
} LgCsvRows;

/* Takes the next rows from `slice`, skipping blank ones and marking malformed ones with lg_row_error(). FALSE when
 * there are no more, or the context has been stopped. */
gboolean lg_csv_rows_next(const LgCsvSettings *settings, const LgCsvLayout *layout, LgCsvSlice *slice,
                          LgContext *context, LgCsvRows *out);

/* The cells of the file's field number `field`, quotes removed. Those of failed rows are NULL. */
const LgView *lg_csv_rows_cells(const LgCsvRows *rows, size_t field, LgContext *context);
