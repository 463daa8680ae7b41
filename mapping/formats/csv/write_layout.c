#include "mapping/formats/csv/write_layout.h"

#include <string.h>

#include "mapping/formats/fixed/pad.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CANNOT_APPEND "cannot append: "

typedef struct {
    GPtrArray *cells;
    const char *line_end; /* NULL if the text ended first. */
} Line;

static LgCsvMark mark_of(const char *text) {
    LgCsvMark mark = {.length = strlen(text)};
    g_strlcpy(mark.text, text, sizeof mark.text);
    return mark;
}

static gboolean read_keys(LgCsvLayout *layout, const LgTextWriteOptions *options, GError **error) {
    const char *quote = options->quote ? options->quote : "\"";
    if (g_ascii_strcasecmp(quote, "none") == 0)
        quote = "";
    if (*quote && (quote[1] || !g_ascii_ispunct(*quote)))
        return lg_fail(error, LG_ERROR_USAGE, "quote cannot be \"%s\": give one punctuation mark, or none", quote);
    const char reserved[] = {'\r', '\n', *quote, 0};

    const char *delimiter = options->delimiter ? options->delimiter : ",";
    if (g_str_equal(delimiter, "\\t") || g_ascii_strcasecmp(delimiter, "tab") == 0)
        delimiter = "\t";
    if (!*delimiter || strlen(delimiter) > LG_CSV_MAX_DELIMITER || strpbrk(delimiter, reserved))
        return lg_fail(error, LG_ERROR_USAGE,
                       "delimiter cannot be \"%s\": give 1 to %d bytes, with no quote or line end among them",
                       delimiter, LG_CSV_MAX_DELIMITER);

    const char *null_value = options->null_value ? options->null_value : "";
    char *padded = g_malloc0(strlen(null_value) + LG_PADDING);
    layout->null_value = (LgView){padded, g_stpcpy(padded, null_value) - padded};
    layout->quote = *quote;
    layout->delimiter = mark_of(delimiter);
    layout->line_end = mark_of(options->line_end == LG_LINE_END_CRLF   ? "\r\n"
                               : options->line_end == LG_LINE_END_NONE ? ""
                                                                       : "\n");
    layout->needs_header = options->header == LG_WRITE_HEADER;
    return TRUE;
}

static gboolean refuse_fixed_keys(const LgTextWriteOptions *options, GError **error) {
    return (!options->widths && options->line_end != LG_LINE_END_NONE) ||
           lg_fail(error, LG_ERROR_USAGE, "%s is for format: fixed, and this is csv",
                   options->widths ? "widths" : "line_end: none");
}

static gboolean check_null_value(const LgCsvLayout *layout, GError **error) {
    const char reserved[] = {'\r', '\n', layout->delimiter.text[0], layout->quote, 0};
    return !strpbrk(layout->null_value.data, reserved) ||
           lg_fail(error, LG_ERROR_USAGE, "null_value cannot be \"%s\": it holds the delimiter, a quote or a line end",
                   layout->null_value.data);
}

static Line split_first_line(const char *text, const char *delimiter, char quote) {
    Line line = {g_ptr_array_new_with_free_func(g_free)};
    for (const char *at = text;; at += strlen(delimiter)) {
        GString *cell = g_string_new(NULL);
        bool quoted = quote && *at == quote;
        for (at += quoted; *at; at++) {
            if (quoted && *at == quote && *++at != quote)
                quoted = false;
            if (!quoted && (!*at || *at == '\r' || *at == '\n' || strncmp(at, delimiter, strlen(delimiter)) == 0))
                break;
            g_string_append_c(cell, *at);
        }
        g_ptr_array_add(line.cells, g_string_free(cell, FALSE));
        if (*at == '\r' || *at == '\n')
            line.line_end = *at == '\n' ? "\n" : at[1] == '\n' ? "\r\n" : "\r";
        if (!*at || line.line_end)
            return line;
    }
}

static gssize find_field(const LgSchema *schema, const char *name) {
    g_autofree char *trimmed = g_strstrip(g_strdup(name));
    gssize field = lg_schema_resolve(schema, name, NULL);
    return field >= 0 ? field : lg_schema_resolve(schema, trimmed, NULL);
}

/* Puts the fields in the order of the file's header. */
static gboolean match_header(LgCsvLayout *layout, const GPtrArray *names, GError **error) {
    const LgSchema *schema = layout->schema;
    g_autofree bool *placed = g_new0(bool, schema->count);
    for (size_t column = 0; column < names->len; column++) {
        const char *name = names->pdata[column];
        gssize field = find_field(schema, name);
        if (field < 0)
            return lg_fail(error, LG_ERROR_USAGE,
                           CANNOT_APPEND "the file has a column \"%s\", and the rows have no such field\n"
                                         "  add or rename a field; if the file has no header, set header: false",
                           name);
        if (placed[field])
            return lg_fail(error, LG_ERROR_USAGE,
                           CANNOT_APPEND "the file has two columns named \"%s\"\n  write to another file", name);
        placed[field] = true;
        layout->fields[column] = field;
    }
    for (size_t field = 0; field < schema->count; field++)
        if (!placed[field])
            return lg_fail(error, LG_ERROR_USAGE,
                           CANNOT_APPEND "the rows have a field \"%s\", and the file has no such column\n"
                                         "  leave the field out, or write to another file",
                           schema->fields[field].name);
    return TRUE;
}

/* With a header: how many of the cells name a field. Without: whether there is one cell for each field. */
static size_t likeness(const LgCsvLayout *layout, const char *text, const char *delimiter) {
    g_autoptr(GPtrArray) cells = split_first_line(text, delimiter, layout->quote).cells;
    if (!layout->needs_header)
        return cells->len == layout->schema->count;
    size_t n_named = 0;
    for (size_t i = 0; i < cells->len; i++)
        n_named += find_field(layout->schema, cells->pdata[i]) >= 0;
    return n_named;
}

static gboolean follow_delimiter(LgCsvLayout *layout, const char *text, bool chosen, GError **error) {
    static const char *const usual[] = {",", ";", "\t", "|"};
    const char *best = layout->delimiter.text;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (likeness(layout, text, usual[i]) > likeness(layout, text, best))
            best = usual[i];
    if (chosen && best != layout->delimiter.text)
        return lg_fail(error, LG_ERROR_USAGE,
                       CANNOT_APPEND "the file's delimiter is \"%s\", not \"%s\"\n  leave delimiter out of the target",
                       best, layout->delimiter.text);
    layout->delimiter = mark_of(best);
    return TRUE;
}

static gboolean follow_line_end(LgCsvLayout *layout, const char *line_end, bool chosen, GError **error) {
    if (!line_end || g_str_equal(line_end, layout->line_end.text))
        return TRUE;
    if (chosen)
        return lg_fail(error, LG_ERROR_USAGE,
                       CANNOT_APPEND "the file's lines end in %s\n  leave line_end out of the target",
                       line_end[1]         ? "crlf"
                       : *line_end == '\n' ? "lf"
                                           : "cr");
    layout->line_end = mark_of(line_end);
    return TRUE;
}

static gboolean follow_fixed_file(LgCsvLayout *layout, const LgWriteRequest *request, const char *text,
                                  GError **error) {
    Line line = split_first_line(text, "\n", 0);
    g_autoptr(GPtrArray) cells = line.cells;
    if (!follow_line_end(layout, line.line_end, request->text->line_end != LG_LINE_END_AUTO, error) ||
        !lg_fixed_check_first_line(layout, cells->pdata[0], error))
        return FALSE;
    layout->needs_header = layout->needs_header && request->is_sibling;
    layout->needs_line_end = !request->existing_ends_line && !request->is_sibling && layout->line_end.length;
    return TRUE;
}

static gboolean follow_file(LgCsvLayout *layout, const LgWriteRequest *request, GError **error) {
    enum { LONGEST_CUT_CHARACTER = 3 };
    size_t length;
    const char *start = g_bytes_get_data(request->existing, &length), *valid_end;
    if (!length)
        return TRUE;
    if (!g_utf8_validate_len(start, length, &valid_end) &&
        (start + length - valid_end > LONGEST_CUT_CHARACTER ||
         g_utf8_get_char_validated(valid_end, start + length - valid_end) != (gunichar)-2))
        return lg_fail(error, LG_ERROR_USAGE,
                       CANNOT_APPEND "the file is not UTF-8 text\n  save it as UTF-8, or write to another file");
    g_autofree char *whole = g_strndup(start, valid_end - start);
    const char *text = whole + (g_str_has_prefix(whole, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    if (!*text)
        return TRUE;
    if (layout->widths)
        return follow_fixed_file(layout, request, text, error);

    if (!follow_delimiter(layout, text, request->text->delimiter != NULL, error))
        return FALSE;
    Line line = split_first_line(text, layout->delimiter.text, layout->quote);
    g_autoptr(GPtrArray) cells = line.cells;
    if (layout->needs_header && !match_header(layout, cells, error))
        return FALSE;
    if (cells->len != layout->schema->count)
        return lg_fail(error, LG_ERROR_USAGE,
                       CANNOT_APPEND "the file has %u columns, and the rows have %zu fields\n"
                                     "  make them match, or write to another file",
                       cells->len, layout->schema->count);
    layout->needs_header = layout->needs_header && request->is_sibling;
    layout->needs_line_end = !request->existing_ends_line && !request->is_sibling;
    layout->names = g_steal_pointer(&cells);
    return follow_line_end(layout, line.line_end, request->text->line_end != LG_LINE_END_AUTO, error);
}

LgCsvLayout *lg_csv_layout_new(const LgWriteRequest *request, bool is_fixed, GError **error) {
    g_autoptr(LgCsvLayout) layout = g_new0(LgCsvLayout, 1);
    layout->schema = request->schema;
    layout->fields = g_new(size_t, request->schema->count);
    for (size_t i = 0; i < request->schema->count; i++)
        layout->fields[i] = i;
    if (!read_keys(layout, request->text, error) ||
        !(is_fixed ? lg_fixed_lay_out(layout, request->text, error) : refuse_fixed_keys(request->text, error)) ||
        (request->existing && !follow_file(layout, request, error)) || !check_null_value(layout, error))
        return NULL;
    return g_steal_pointer(&layout);
}

void lg_csv_layout_free(LgCsvLayout *layout) {
    g_free(layout->fields);
    g_free(layout->widths);
    g_clear_pointer(&layout->names, g_ptr_array_unref);
    g_free((char *)layout->null_value.data);
    g_free(layout);
}
