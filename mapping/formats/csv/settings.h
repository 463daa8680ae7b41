/* A text source's keys, checked and ready to use. */
#pragma once
#include "mapping/formats/csv/scan.h"
#include "mapping/formats/text/read_options.h"
#include "mapping/formats/text/spelling.h"

typedef struct {
    LgCsvDialect dialect; /* Its delimiter is 0 if that is to be worked out. */
    LgWidths *widths;     /* NULL unless the file has fixed widths. */
    bool knows_trim, knows_header, knows_footer;
    uint64_t header, first_data_row, footer_rows;
    const char *encoding;   /* NULL: UTF-8. */
    GPtrArray *null_values; /* Scalar LgYaml nodes, or NULL. */
    gboolean infer_types;
    LgSpellings spellings;
} LgCsvSettings;

/* `out` must start as all zero, and be cleared even after a failure. Borrows from `options`. */
gboolean lg_csv_settings_read(const LgTextReadOptions *options, bool is_fixed, LgCsvSettings *out, GError **error);
void lg_csv_settings_clear(LgCsvSettings *settings);
