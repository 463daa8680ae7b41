#include "mapping/formats/display.h"

#include <jansson.h>
#include <string.h>

#include "mapping/text/print.h"

enum { WIDEST_CELL = 60 };

typedef struct Display Display;
struct Display {
    LgWriter base;
    const LgSchema *schema;
    char *(*show)(LgType type, const char *text, size_t length); /* `text` is NULL for NULL. */
    void (*lay_out)(const Display *display, GString *out);
    GPtrArray *cells; /* Row by row. */
};

struct LgEncoder {
    const Display *display;
    GPtrArray *cells;
};

static gboolean is_number(LgType type) {
    return type.id >= LG_INT8 && type.id <= LG_DECIMAL;
}

static char *show_in_table(LgType type, const char *text, size_t length) {
    GString *shown = g_string_new(text ? "" : "NULL");
    size_t n_shown = 0;
    for (const char *at = text; text && at < text + length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (n_shown++ == WIDEST_CELL) {
            g_string_append(shown, "...");
            break;
        }
        if (c == '\n' || c == '\t' || c == '\r')
            g_string_append(shown, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r");
        else if (g_unichar_iscntrl(c))
            g_string_append_printf(shown, "\\x%02x", c);
        else
            g_string_append_unichar(shown, c);
    }
    return g_string_free(shown, FALSE);
}

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += g_unichar_iszerowidth(g_utf8_get_char(text)) ? 0 : 1 + g_unichar_iswide(g_utf8_get_char(text));
    return width;
}

static void lay_out_table(const Display *display, GString *out) {
    size_t n = display->schema->count;
    const LgField *fields = display->schema->fields;
    GPtrArray *cells = display->cells;
    for (size_t i = n; i-- > 0;)
        g_ptr_array_insert(cells, 0, g_strdup(lg_type_name(fields[i].type).text));
    for (size_t i = n; i-- > 0;)
        g_ptr_array_insert(cells, 0, show_in_table(fields[i].type, fields[i].name, strlen(fields[i].name)));

    g_autofree size_t *widths = g_new0(size_t, n);
    for (guint i = 0; n && i < cells->len; i++)
        widths[i % n] = MAX(widths[i % n], width_of(cells->pdata[i]));
    for (guint i = 0; n && i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        int gap = (int)(widths[i % n] - width_of(cell));
        gboolean last = i % n == n - 1, right = is_number(fields[i % n].type);
        g_string_append_printf(out, "%*s%s%*s%s", right ? gap : 0, "", cell, right || last ? 0 : gap, "",
                               last ? "\n" : "  ");
    }
}

static char *show_in_json(LgType type, const char *text, size_t length) {
    if (!text)
        return g_strdup("null");
    if (type.id == LG_BOOLEAN || (is_number(type) && g_ascii_isdigit(text[length - 1]))) /* Not NaN or Infinity. */
        return g_strndup(text, length);
    json_auto_t *string = json_stringn_nocheck(text, length);
    return json_dumps(string, JSON_ENCODE_ANY);
}

static void lay_out_json_lines(const Display *display, GString *out) {
    size_t n = display->schema->count;
    for (guint i = 0; i < display->cells->len; i++) {
        const char *name = display->schema->fields[i % n].name;
        g_autofree char *key = show_in_json((LgType){LG_TEXT}, name, strlen(name));
        g_string_append_printf(out, "%s%s:%s%s", i % n ? "," : "{", key, (char *)display->cells->pdata[i],
                               i % n == n - 1 ? "}\n" : "");
    }
}

static char *show_cell(const Display *display, const LgColumn *column, size_t row) {
    const void *value = (const char *)column->values + row * lg_type_width(column->type);
    if (column->type.id == LG_NULL || !lg_column_is_valid(column, row))
        return display->show(column->type, NULL, 0);

    const LgView *view = value;
    if (column->type.id == LG_TEXT)
        return display->show(column->type, view->data, view->length);
    if (column->type.id == LG_BINARY) {
        g_autoptr(GString) digits = g_string_new(NULL);
        for (size_t i = 0; i < view->length; i++)
            g_string_append_printf(digits, "%02x", (guchar)view->data[i]);
        return display->show(column->type, digits->str, digits->len);
    }
    char text[LG_PRINT_MAX];
    return display->show(column->type, text, lg_print_value(column->type, value, text));
}

static LgEncoder *new_encoder(const LgWriter *writer) {
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){(const Display *)writer, g_ptr_array_new_with_free_func(g_free)};
    return encoder;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    for (size_t row = 0; row < batch->n_rows; row++)
        for (size_t i = 0; i < batch->n_columns; i++)
            g_ptr_array_add(encoder->cells, show_cell(encoder->display, lg_batch_values(context, batch, i), row));
}

static LgPart *finish_part(LgEncoder *encoder) {
    GPtrArray *cells = encoder->cells;
    encoder->cells = g_ptr_array_new_with_free_func(g_free);
    return (LgPart *)cells;
}

static gboolean write_part(LgWriter *writer, LgPart *part, LgSink *sink, GError **error) {
    g_ptr_array_extend_and_steal(((Display *)writer)->cells, g_ptr_array_ref((GPtrArray *)part));
    return TRUE;
}

static gboolean finish(LgWriter *writer, LgSink *sink, GError **error) {
    GString *text = g_string_new(NULL);
    ((Display *)writer)->lay_out((Display *)writer, text);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return sink->write(sink, bytes, error);
}

static void free_part(LgPart *part) {
    g_ptr_array_unref((GPtrArray *)part);
}

static void free_encoder(LgEncoder *encoder) {
    g_ptr_array_unref(encoder->cells);
    g_free(encoder);
}

static void display_free(LgWriter *writer) {
    g_ptr_array_unref(((Display *)writer)->cells);
    g_free(writer);
}

static LgWriter *display_new(Display display) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, display_free};
    display.base = (LgWriter){&ops, LG_NEED_VALUES};
    display.cells = g_ptr_array_new_with_free_func(g_free);
    return g_memdup2(&display, sizeof display);
}

LgWriter *lg_display_as_table(const LgWriteRequest *request) {
    return display_new((Display){.schema = request->schema, show_in_table, lay_out_table});
}

LgWriter *lg_display_as_json_lines(const LgWriteRequest *request) {
    return display_new((Display){.schema = request->schema, show_in_json, lay_out_json_lines});
}
