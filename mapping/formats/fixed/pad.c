#include "mapping/formats/fixed/pad.h"

#include "mapping/formats/csv/scan.h"
#include "mapping/formats/text/cells.h"

static gboolean order_by_name(LgCsvLayout *layout, GError **error) {
    const LgWidths *widths = layout->widths;
    const LgSchema *schema = layout->schema;
    g_autofree bool *placed = g_new0(bool, schema->count);
    for (size_t i = 0; i < widths->count; i++) {
        gssize field = lg_schema_resolve(schema, widths->names[i]->text, error);
        if (field < 0) {
            lg_yaml_prefix_error(widths->names[i], error);
            return FALSE;
        }
        if (placed[field])
            return lg_yaml_fail(widths->names[i], error, "the field \"%s\" has two widths", schema->fields[field].name);
        placed[field] = true;
        layout->fields[i] = field;
    }
    for (size_t field = 0; field < schema->count; field++)
        if (!placed[field])
            return lg_yaml_fail(widths->node, error, "the field \"%s\" has no width; give it one, or leave it out",
                                schema->fields[field].name);
    return TRUE;
}

gboolean lg_fixed_lay_out(LgCsvLayout *layout, const LgTextWriteOptions *options, GError **error) {
    if (!(layout->widths = lg_widths_read(options->widths, error)))
        return FALSE;
    if (options->delimiter || options->quote)
        return lg_fail(error, LG_ERROR_USAGE, "a fixed-width file has no %s; remove that key",
                       options->quote ? "quote" : "delimiter");
    layout->delimiter = (LgCsvMark){0};
    layout->quote = 0;
    if (layout->widths->names)
        return order_by_name(layout, error);
    return layout->widths->count == layout->schema->count ||
           lg_yaml_fail(options->widths, error, "there are %zu widths, but the rows have %zu fields",
                        layout->widths->count, layout->schema->count);
}

gboolean lg_fixed_check_first_line(const LgCsvLayout *layout, const char *line, GError **error) {
    const LgWidths *widths = layout->widths;
    size_t length = lg_count_characters(line, strlen(line));
    if (layout->line_end.length ? length != widths->total : length < widths->total)
        return lg_fail(error, LG_ERROR_USAGE,
                       "cannot append: the file's first line has %zu characters, and the widths add up to %zu", length,
                       widths->total);
    for (size_t i = 0; i < widths->count && layout->needs_header; i++) {
        const char *end = g_utf8_offset_to_pointer(line, widths->of[i]);
        g_autofree char *name = g_strstrip(g_strndup(line, end - line));
        if (lg_schema_resolve(layout->schema, name, NULL) != (gssize)layout->fields[i])
            return lg_fail(error, LG_ERROR_USAGE,
                           "cannot append: the file has \"%s\" where the field \"%s\" would go\n"
                           "  check widths; if the file has no header, set header: false",
                           name, layout->schema->fields[layout->fields[i]].name);
        line = end;
    }
    return TRUE;
}

static gboolean fail_to_fit(LgView cell, size_t length, size_t width, GError **error) {
    g_autofree char *shown = lg_cell_show(cell);
    if (length <= width)
        return lg_fail(error, LG_ERROR_DATA, "%s holds a line end, which a fixed-width file cannot; replace it", shown);
    return lg_fail(error, LG_ERROR_DATA, "%s has %zu characters, and its width is %zu; widen it in widths", shown,
                   length, width);
}

gboolean lg_fixed_pad(const LgCsvLayout *layout, size_t column, LgView *cells, size_t count, LgArena *arena,
                      GError **error) {
    const size_t width = layout->widths->of[column];
    const LgType type = layout->schema->fields[layout->fields[column]].type;
    const bool goes_right = type.id >= LG_INT8 && type.id <= LG_DECIMAL;
    size_t size = count * (width + layout->null_value.length);
    for (size_t i = 0; i < count; i++)
        size += cells[i].length;
    char *out = memset(lg_arena_take(arena, size), ' ', size);
    for (size_t i = 0; i < count; i++) {
        LgView cell = cells[i].null ? layout->null_value : cells[i];
        size_t length = lg_count_characters(cell.data, cell.length);
        if (length > width || lg_csv_count_lines(cell.data, cell.length))
            return fail_to_fit(cell, length, width, error);
        memcpy(out + (goes_right ? width - length : 0), cell.data, cell.length);
        cells[i] = (LgView){out, cell.length + width - length};
        out += cells[i].length;
    }
    return TRUE;
}
