#include "mapping/formats/csv/settings.h"

#include <string.h>

/* `none` gives 0. */
static gboolean read_character(const LgYaml *node, const char *name, char *out, GError **error) {
    if (!node)
        return TRUE;
    if (!lg_yaml_expect(node, LG_YAML_SCALAR, name, error))
        return FALSE;
    const char *text = node->text;
    if (g_str_equal(text, "\\t") || g_ascii_strcasecmp(text, "tab") == 0)
        text = "\t";
    else if (g_ascii_strcasecmp(text, "none") == 0)
        text = "";
    if (strlen(text) > 1 || *text == '\n' || *text == '\r')
        return lg_yaml_fail(node, error, "%s must be one ASCII character other than a line end, not \"%s\"", name,
                            text);
    *out = *text;
    return TRUE;
}

static gboolean read_delimiter(const LgYaml *node, LgCsvDialect *out, GError **error) {
    if (!node || node->kind != LG_YAML_SCALAR || strlen(node->text) < 2 ||
        read_character(node, "delimiter", &out->delimiter, NULL))
        return read_character(node, "delimiter", &out->delimiter, error);
    if (strlen(node->text) > LG_CSV_MAX_READ_DELIMITER || strpbrk(node->text, "\r\n"))
        return lg_yaml_fail(node, error, "delimiter must have at most %d bytes, and no line end",
                            LG_CSV_MAX_READ_DELIMITER);
    out->delimiter = *node->text;
    out->rest = node->text + 1;
    return TRUE;
}

static bool delimiter_has(const LgCsvDialect *dialect, char c) {
    return c && (dialect->delimiter == c || (dialect->rest && strchr(dialect->rest, c)));
}

static gboolean read_fixed_dialect(const LgTextReadOptions *options, LgCsvSettings *out, GError **error) {
    const LgYaml *foreign = options->delimiter ? options->delimiter : options->quote ? options->quote : options->escape;
    if (foreign)
        return lg_yaml_fail(foreign, error, "a fixed-width file has no delimiter, quote or escape; remove this key");
    gboolean trim = TRUE;
    if (!lg_text_read_key(options->trim, "trim", LG_KEY_BOOLEAN, &trim, error) ||
        !(out->widths = lg_widths_read(options->widths, error)))
        return FALSE;
    out->dialect = (LgCsvDialect){'\r', .trim = trim, .widths = out->widths};
    out->knows_trim = true;
    return TRUE;
}

static gboolean read_dialect(const LgTextReadOptions *options, LgCsvDialect *out, GError **error) {
    gboolean trim = FALSE;
    out->quote = '"';
    if (options->widths)
        return lg_yaml_fail(options->widths, error, "widths is for format: fixed, and this is csv");
    if (!read_delimiter(options->delimiter, out, error) ||
        !read_character(options->quote, "quote", &out->quote, error) ||
        !read_character(options->escape, "escape", &out->escape, error) ||
        !lg_text_read_key(options->trim, "trim", LG_KEY_BOOLEAN, &trim, error))
        return FALSE;
    out->trim = trim;
    if (out->escape == out->quote) /* That is how quotes are doubled in any case. */
        out->escape = 0;
    if (options->delimiter && (!out->delimiter || delimiter_has(out, out->quote) || delimiter_has(out, out->escape)))
        return lg_yaml_fail(options->delimiter, error,
                            "delimiter must be one or more characters other than the quote and the escape");
    return TRUE;
}

static gboolean read_lines(const LgTextReadOptions *options, LgCsvSettings *out, GError **error) {
    if (!lg_text_read_key(options->header, "header", LG_KEY_COUNT, &out->header, error) ||
        !lg_text_read_key(options->first_data_row, "first_data_row", LG_KEY_COUNT, &out->first_data_row, error) ||
        !lg_text_read_key(options->footer_rows, "footer_rows", LG_KEY_COUNT, &out->footer_rows, error))
        return FALSE;
    if (options->first_data_row && out->first_data_row <= (options->header ? out->header : 1))
        return lg_yaml_fail(options->first_data_row, error,
                            "first_data_row must be a line after the header; if the file has none, set header: 0");
    return TRUE;
}

static gboolean read_marks(const LgTextReadOptions *options, LgSpellings *out, GError **error) {
    if (!read_character(options->decimal_separator, "decimal_separator", &out->point, error) ||
        !read_character(options->thousands_separator, "thousands_separator", &out->group, error))
        return FALSE;
    if (options->decimal_separator && out->point != '.' && out->point != ',')
        return lg_yaml_fail(options->decimal_separator, error, "decimal_separator must be \".\" or \",\"");
    if (out->group && (out->group == out->point || !strchr(".,' ", out->group)))
        return lg_yaml_fail(
            options->thousands_separator, error,
            "thousands_separator must be \",\", \".\", \"'\", \" \" or none, and differ from decimal_separator");
    out->knows_group = options->thousands_separator != NULL;
    if (out->group == '.' || out->group == ',')
        out->point = out->group == '.' ? ',' : '.';
    return TRUE;
}

gboolean lg_csv_settings_read(const LgTextReadOptions *options, bool is_fixed, LgCsvSettings *out, GError **error) {
    if (options->records)
        return lg_yaml_fail(options->records, error, "records is for JSON; remove it, or set format: json");
    out->knows_trim = options->trim != NULL;
    out->knows_header = options->header != NULL;
    out->knows_footer = options->footer_rows != NULL;
    out->infer_types = TRUE;
    return (is_fixed ? read_fixed_dialect(options, out, error) : read_dialect(options, &out->dialect, error)) &&
           read_lines(options, out, error) && lg_text_read_encoding(options->encoding, &out->encoding, error) &&
           read_marks(options, &out->spellings, error) &&
           lg_text_read_date_format(options->date_format, &out->spellings, error) &&
           lg_text_read_key(options->infer_types, "infer_types", LG_KEY_BOOLEAN, &out->infer_types, error) &&
           (!options->null_values || (out->null_values = lg_keys_scalars(options->null_values, "null_values", error)));
}

void lg_csv_settings_clear(LgCsvSettings *settings) {
    g_clear_pointer(&settings->null_values, g_ptr_array_unref);
    g_free(settings->widths);
    lg_spellings_clear(&settings->spellings);
}
