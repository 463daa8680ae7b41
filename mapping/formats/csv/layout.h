/* How one file is laid out, worked out from its first bytes where the keys do not say. */
#pragma once
#include <string.h>

#include "mapping/formats/csv/settings.h"

typedef struct {
    const char *path;
    LgCsvDialect dialect;
    GStrv names;   /* Of its fields, each empty if there is no header. NULL if the file holds nothing. */
    LgView header; /* The line of names, if a row that repeats it is a bad row. Else its data is NULL. */
    size_t n_fields;
    size_t width;        /* Cells in a row: more than `n_fields` if rows end with delimiters. */
    size_t data_offset;  /* Where the rows start, in the file's UTF-8. */
    uint64_t first_line; /* And on which line. */
    bool has_mark;       /* It starts with a byte order mark. */
    bool is_unbroken;    /* Its records have no line ends. Offsets and lines are as if they had. */
} LgCsvLayout;

/* The start of a file, as UTF-8 and followed by LG_PADDING bytes. If it is `whole`, it is empty or ends a line. */
typedef struct {
    const char *path, *text;
    size_t length;
    bool whole, is_unbroken;
} LgCsvHead;

/* Adds to `notes` what was worked out. The caller clears `out`, even after a failure. */
gboolean lg_csv_layout_find(const LgCsvSettings *settings, LgCsvHead head, LgArena *arena, GPtrArray *notes,
                            LgCsvLayout *out, GError **error);

void lg_csv_layout_clear(LgCsvLayout *layout);

bool lg_csv_has_mark(const char *text, size_t length);

/* Files that were joined end to end repeat their header, perhaps with its byte order mark. Neither may be empty. */
static inline bool lg_csv_repeats_header(LgView header, LgView row) {
    size_t extra = (size_t)row.length - header.length; /* One branch, and easy to guess: few rows pass both tests. */
    return G_UNLIKELY((extra <= 3) & (row.data[row.length - 1] == header.data[header.length - 1])) &&
           (!extra || lg_csv_has_mark(row.data, extra)) && memcmp(row.data + extra, header.data, header.length) == 0;
}

/* Fails for a record, starting on `line`, whose quote is still open at the end of the file. */
gboolean lg_csv_fail_unclosed(const char *path, uint64_t line, GError **error);
