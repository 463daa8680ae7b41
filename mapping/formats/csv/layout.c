#include "mapping/formats/csv/layout.h"

#include <string.h>

#include "mapping/formats/text/decode.h"

#define SAMPLE_RECORDS 200

typedef struct {
    size_t width, n_filled;
    size_t used; /* Up to its last cell that is not blank. */
} Shape;

/* The first records as one delimiter would have them. */
typedef struct {
    LgCsvDialect dialect;
    LgCsvIndex index;
    size_t n_records;
    Shape shapes[SAMPLE_RECORDS];
    size_t width;  /* The usual one. */
    size_t header; /* The first record of the table; `n_records` if all are blank. */
    size_t n_fitting;
    bool unsure; /* A table follows some titles, but its first record does not look like names. */
} Trial;

static LgView cell_of(const Trial *trial, size_t record, size_t cell) {
    return lg_csv_cell(&trial->index, trial->index.records[record] + cell);
}

static Shape shape_of(const Trial *trial, size_t record) {
    Shape shape = {lg_csv_record_width(&trial->index, record)};
    for (size_t i = 0; i < shape.width; i++) {
        if (lg_csv_trim(cell_of(trial, record, i)).length) {
            shape.n_filled++;
            shape.used = i + 1;
        }
    }
    return shape;
}

/* The commonest width above 1 of the records from `first` on, the earliest if several are; else 1. */
static size_t usual_width(const Trial *trial, size_t first) {
    size_t best = 1, best_count = 0;
    for (size_t i = first; i < trial->n_records; i++) {
        size_t count = 0, width = trial->shapes[i].width;
        for (size_t j = i; j < trial->n_records && width > 1 && width != best; j++)
            count += trial->shapes[j].width == width && trial->shapes[j].n_filled;
        if (count > best_count) {
            best = width;
            best_count = count;
        }
    }
    return best;
}

/* Whether a record has the usual width, trailing delimiters aside. */
static bool fits(const Trial *trial, size_t record) {
    Shape shape = trial->shapes[record];
    return shape.n_filled && (shape.width == trial->width || shape.used == trial->width ||
                              (shape.width + 1 == trial->width && shape.width > 1 && record == trial->header));
}

static size_t count_fitting(const Trial *trial) {
    size_t count = 0;
    for (size_t i = trial->header; i < trial->n_records; i++)
        count += fits(trial, i);
    return count;
}

static bool is_wordy(LgView cell) {
    for (size_t at = 0; at < cell.length; at++)
        if (g_ascii_isalpha(cell.data[at]) || cell.data[at] & 0x80 || cell.data[at] == '#')
            return true;
    return false;
}

/* Whether a cell is filled but has no letter, as a number or a date. */
static bool has_number(const Trial *trial, size_t record) {
    for (size_t i = 0; i < trial->shapes[record].used; i++) {
        LgView cell = lg_csv_trim(cell_of(trial, record, i));
        if (cell.length && !is_wordy(cell))
            return true;
    }
    return false;
}

/* One column, such as that of a table's row labels, may lack a name. */
static bool looks_like_names(const Trial *trial, size_t record) {
    return trial->shapes[record].n_filled + 1 >= trial->shapes[record].used && !has_number(trial, record);
}

/* A few captions that span the columns, above a full row of names, above values. */
static bool is_caption(const Trial *trial, size_t record) {
    return record + 2 < trial->n_records && trial->shapes[record].n_filled * 2 <= trial->width &&
           trial->shapes[record + 1].n_filled == trial->width && looks_like_names(trial, record + 1) &&
           has_number(trial, record + 2);
}

static bool could_be_title(const Trial *trial, size_t record) {
    Shape shape = trial->shapes[record];
    return shape.used <= 1 || is_caption(trial, record) || shape.used * 2 <= trial->width ||
           (shape.width < trial->width && record + 1 < trial->n_records && !trial->shapes[record + 1].n_filled);
}

/* Moves the header down past titles: short records above a table that starts with names or after a gap. */
static void skip_titles(Trial *trial) {
    size_t first = trial->header, table = first, n_titles = 0, n_below = 0, n_fitting = 0;
    for (; table < trial->n_records && could_be_title(trial, table); table++)
        n_titles += trial->shapes[table].n_filled > 0;
    for (size_t i = table; i < trial->n_records; i++) {
        n_below += trial->shapes[i].n_filled > 0;
        n_fitting += i == table || fits(trial, i);
    }
    if (table == first || n_fitting < 2 || n_fitting * 2 <= n_below || (trial->width == 2 && n_fitting <= n_titles))
        return;
    /* A first record that fits may be a header with nameless columns, or with rows that end early. */
    if (fits(trial, first) && trial->shapes[first].used > 1 && trial->shapes[table - 1].n_filled &&
        !is_caption(trial, table - 1))
        return;
    if (looks_like_names(trial, table) || !trial->shapes[table - 1].n_filled)
        trial->header = table;
    else
        trial->unsure = !fits(trial, first);
}

static void try_dialect(LgCsvDialect dialect, bool finds_header, const char *text, size_t length, LgArena *arena,
                        Trial *out) {
    *out = (Trial){dialect, lg_csv_index(dialect, text, length, arena)};
    out->n_records = MIN(out->index.n_records, SAMPLE_RECORDS);
    for (size_t i = 0; i < out->n_records; i++)
        out->shapes[i] = shape_of(out, i);
    out->width = usual_width(out, 0);
    while (finds_header && out->header < out->n_records && !out->shapes[out->header].n_filled)
        out->header++;
    if (finds_header && out->width > 1)
        skip_titles(out);
    bool splits = out->header < out->n_records && (out->shapes[out->header].width > 1 || out->unsure);
    out->n_fitting = splits ? count_fitting(out) : 0;
}

static bool is_better(const Trial *trial, const Trial *best) {
    if (trial->n_fitting != best->n_fitting || !trial->n_fitting)
        return trial->n_fitting > best->n_fitting;
    /* Where both fit, commas are more likely to be in the values than anything else is. */
    return trial->header != best->header ? trial->header < best->header : trial->width >= best->width;
}

/* Whether every delimiter of the records from `first` up to `end` has a space beside it. */
static bool is_padded(const Trial *trial, size_t first, size_t end) {
    bool any = false;
    for (size_t record = first; record < MIN(end, trial->n_records); record++) {
        for (size_t i = 1; i < trial->shapes[record].used; i++, any = true) {
            const char *after = cell_of(trial, record, i).data;
            if (*after != ' ' && !(cell_of(trial, record, i - 1).length && after[-2] == ' '))
                return false;
        }
    }
    return any;
}

static void choose_dialect(const LgCsvSettings *settings, LgCsvDialect dialect, const char *text, size_t length,
                           LgArena *arena, Trial *best) {
    const char given[] = {dialect.delimiter, 0}, *delimiters = *given ? given : ",|;\t";
    bool trim = dialect.trim;
    dialect.trim |= !settings->knows_trim; /* So that quotes after spaces hold while we look. */
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        Trial trial;
        dialect.delimiter = *delimiter;
        try_dialect(dialect, !settings->knows_header, text, length, arena, &trial);
        if (delimiter == delimiters || is_better(&trial, best))
            *best = trial;
    }
    if (!settings->knows_trim)
        trim = is_padded(best, best->header, best->header + 1) ||
               (best->n_fitting > 2 && is_padded(best, best->header + 1, SAMPLE_RECORDS));
    if (trim != best->dialect.trim) {
        dialect = best->dialect;
        dialect.trim = trim;
        try_dialect(dialect, !settings->knows_header, text, length, arena, best);
    }
}

/* Moves on to `line`, or to the end of a whole file that is shorter. */
static gboolean skip_to_line(LgCsvHead head, uint64_t line, LgCsvLayout *layout, GError **error) {
    if (line <= layout->first_line)
        return TRUE;
    LgCsvCut cut = lg_csv_cut((LgCsvDialect){','}, head.text + layout->data_offset, head.length - layout->data_offset,
                              line - layout->first_line);
    layout->data_offset += cut.length;
    layout->first_line += cut.n_lines;
    return head.whole || layout->first_line == line ||
           lg_fail(error, LG_ERROR_DATA,
                   "%s: line %" G_GUINT64_FORMAT " is past the first %zu KiB, within which the rows must start",
                   head.path, line, head.length >> 10);
}

/* A BOM, and the line `sep=;` by which a file tells Excel its delimiter. */
static gboolean skip_preamble(LgCsvHead head, LgCsvLayout *layout, GError **error) {
    if (head.length >= 3 && memcmp(head.text, "\xef\xbb\xbf", 3) == 0)
        layout->data_offset = 3;
    const char *at = head.text + layout->data_offset, *end = head.text + head.length;
    bool quoted = at < end && *at == '"';
    at += quoted;
    if (end - at < 6 + quoted || g_ascii_strncasecmp(at, "sep=", 4) != 0 ||
        !(g_ascii_ispunct(at[4]) || at[4] == '\t') || at[4] == '"' ||
        (at[5 + quoted] != '\r' && at[5 + quoted] != '\n'))
        return TRUE;
    if (!layout->dialect.delimiter)
        layout->dialect.delimiter = at[4];
    return skip_to_line(head, 2, layout, error);
}

/* Nameless columns at the right that no sampled row fills are only trailing delimiters. */
static void count_fields(const Trial *trial, bool has_header, LgCsvLayout *layout) {
    Shape header = trial->shapes[trial->header];
    size_t rows_width = usual_width(trial, trial->header + 1), used = header.used, n_rows = 0, n_usual = 0;
    for (size_t i = trial->header + 1; i < trial->n_records; i++) {
        Shape row = trial->shapes[i];
        used = row.width == rows_width ? MAX(used, row.used) : used;
        n_rows += row.n_filled > 0;
        n_usual += row.n_filled && row.width == rows_width;
    }
    layout->n_fields = layout->width = header.width;
    if (!has_header || used > header.width || !used)
        return;
    layout->n_fields = used;
    if (rows_width >= used && (rows_width < header.width ? n_usual * 2 > n_rows : n_rows && n_usual == n_rows))
        layout->width = rows_width;
}

static gboolean read_names(const Trial *trial, bool has_header, LgArena *arena, LgCsvLayout *layout, GError **error) {
    count_fields(trial, has_header, layout);
    if (layout->n_fields > LG_CSV_MAX_FIELDS)
        return lg_fail(error, LG_ERROR_DATA, "%s: has more than the limit of %d fields", layout->path,
                       LG_CSV_MAX_FIELDS);
    layout->names = g_new0(char *, layout->n_fields + 1);
    for (size_t i = 0; i < layout->n_fields; i++) {
        LgView name = has_header ? cell_of(trial, trial->header, i) : (LgView){""};
        if (!lg_csv_unquote(layout->dialect, &name, arena))
            return lg_fail(error, LG_ERROR_DATA,
                           "%s: text follows the closing quote of field name %zu\n"
                           "  check delimiter on the source; if the file's quotes are plain text, set quote: none",
                           layout->path, i + 1);
        if (memchr(name.data, 0, name.length))
            return lg_fail(error, LG_ERROR_DATA,
                           "%s: the header has NUL bytes; if the file is UTF-16, set encoding: UTF-16LE on the source",
                           layout->path);
        layout->names[i] = g_strndup(name.data, name.length);
    }
    return TRUE;
}

static void add_notes(const LgCsvSettings *settings, const Trial *trial, const LgCsvLayout *layout,
                      uint64_t header_line, GPtrArray *notes) {
    char delimiter = layout->dialect.delimiter;
    if (!settings->dialect.delimiter && delimiter != ',')
        g_ptr_array_add(notes, delimiter == '\t' ? g_strdup("the delimiter is a tab")
                                                 : g_strdup_printf("the delimiter is \"%c\"", delimiter));
    if (!settings->knows_header && header_line > 1)
        g_ptr_array_add(notes,
                        g_strdup_printf("the header is on line %" G_GUINT64_FORMAT "; the lines above it are skipped",
                                        header_line));
    if (!settings->knows_trim && layout->dialect.trim)
        g_ptr_array_add(notes, g_strdup("spaces around values are dropped"));
    if (layout->width > layout->n_fields)
        g_ptr_array_add(notes, g_strdup("delimiters at the ends of rows are ignored"));
    for (size_t i = trial->header; i < trial->n_records && layout->width > 1; i++) {
        if (!trial->shapes[i].n_filled) {
            g_ptr_array_add(notes, g_strdup("rows with no values are skipped"));
            break;
        }
    }
}

gboolean lg_csv_fail_unclosed(const char *path, uint64_t line, GError **error) {
    return lg_fail(error, LG_ERROR_DATA,
                   "%s:%" G_GUINT64_FORMAT ": a quote in the row that starts here is never closed\n"
                   "  if the file is complete and its quotes are plain text, set quote: none on the source",
                   path, line);
}

/* There is no record to name the fields, which is in order only if the file has ended. */
static gboolean check_empty(LgCsvHead head, const Trial *trial, LgCsvLayout *layout, GError **error) {
    const char *text = head.text + layout->data_offset;
    size_t length = head.length - layout->data_offset;
    LgCsvCut cut = lg_csv_cut(trial->dialect, text, length, SAMPLE_RECORDS);
    uint64_t line = layout->first_line + cut.n_lines;
    if (head.whole && cut.length == length && cut.n_records == trial->n_records) {
        layout->data_offset = head.length;
        return TRUE;
    }
    if (!lg_check_utf8(text, head.whole ? length : cut.length, head.path, layout->first_line, error))
        return FALSE;
    if (head.whole && cut.n_records == trial->n_records && cut.n_records < SAMPLE_RECORDS)
        return lg_csv_fail_unclosed(head.path, line, error);
    return lg_fail(error, LG_ERROR_DATA,
                   "%s: found no header of at most %d fields in the first %d lines and %zu KiB\n"
                   "  check header and quote on the source",
                   head.path, LG_CSV_MAX_FIELDS, SAMPLE_RECORDS, (head.length + 1023) >> 10);
}

gboolean lg_csv_layout_find(const LgCsvSettings *settings, LgCsvHead head, LgArena *arena, GPtrArray *notes,
                            LgCsvLayout *out, GError **error) {
    bool has_header = !settings->knows_header || settings->header > 0;
    *out = (LgCsvLayout){.path = head.path, .dialect = settings->dialect, .first_line = 1};
    if (!skip_preamble(head, out, error) ||
        !skip_to_line(head, has_header ? settings->header : settings->first_data_row, out, error))
        return FALSE;

    const char *text = head.text + out->data_offset;
    size_t length = head.length - out->data_offset;
    Trial trial;
    choose_dialect(settings, out->dialect, text, length, arena, &trial);
    out->dialect = trial.dialect;
    if (trial.header == trial.n_records)
        return check_empty(head, &trial, out, error);

    LgCsvCut titles = lg_csv_cut(trial.dialect, text, length, trial.header);
    LgCsvCut above = lg_csv_cut(trial.dialect, text, length, trial.header + has_header);
    if (!lg_check_utf8(text, above.length, head.path, out->first_line, error))
        return FALSE;
    if (trial.unsure)
        return lg_fail(error, LG_ERROR_DATA,
                       "%s:%" G_GUINT64_FORMAT
                       ": cannot tell whether this line is a title or the header: it has fewer fields than the rows\n"
                       "  set header on the source to the number of the line that names the fields, or set delimiter",
                       head.path, out->first_line + titles.n_lines);
    if (!read_names(&trial, has_header, arena, out, error))
        return FALSE;
    add_notes(settings, &trial, out, out->first_line + titles.n_lines, notes);
    out->data_offset += above.length;
    out->first_line += above.n_lines;
    return skip_to_line(head, settings->first_data_row, out, error);
}
