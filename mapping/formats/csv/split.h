/* Cutting a source's files into slices of whole records: the one pass that must be made in order.
 * Threads: one at a time. */
#pragma once
#include "mapping/formats/csv/layout.h"
#include "mapping/formats/reader.h"

#define LG_CSV_MAX_RECORD_BYTES ((size_t)64 << 20)

typedef struct {
    LgSlice base;
    void *buffer;
    const char *text; /* The records that are still to be read. */
    size_t length;
    uint64_t line; /* On which they start. */
    bool ends_file;
} LgCsvSlice;

typedef struct LgCsvSplitter LgCsvSplitter;

/* Borrows its arguments. `layouts` has one for each input. */
LgCsvSplitter *lg_csv_splitter_new(const LgReadRequest *request, const LgCsvSettings *settings,
                                   const LgCsvLayout *layouts);

/* The next slice, or NULL at the end. */
gboolean lg_csv_splitter_next(LgCsvSplitter *splitter, LgCsvSlice **out, GError **error);

void lg_csv_splitter_free(LgCsvSplitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgCsvSplitter, lg_csv_splitter_free)

void lg_csv_slice_free(LgSlice *slice);

size_t lg_csv_without_last_breaks(const char *text, size_t length);

/* The length of the end of a file once its last line, blank ones aside if there is a footer, has a line end. That may
 * take one byte of the padding. */
size_t lg_csv_end_last_line(const LgCsvSettings *settings, char *text, size_t length);

/* The whole records of `text`, less as many at its end as may be the footer. */
LgCsvCut lg_csv_cut_rows(const LgCsvSettings *settings, LgCsvDialect dialect, const char *text, size_t length,
                         LgCsvCut *with_footer);
