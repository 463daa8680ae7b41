#include "mapping/formats/display.h"

#include <string.h>

#include "mapping/formats/json/print.h"
#include "mapping/text/print.h"

enum { WIDEST_CELL = 60 };

typedef struct {
    LgWriter base;
    const LgSchema *schema;
    LgPool *pool;
    GPtrArray *cells; /* Row by row. */
} Display;

struct LgEncoder {
    const Display *display;
    GPtrArray *cells;
};

static gboolean is_number(LgType type) {
    return type.id >= LG_INT8 && type.id <= LG_DECIMAL;
}

/* `text` is NULL for NULL. */
static char *show_in_table(const char *text, size_t length) {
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
        g_ptr_array_insert(cells, 0, show_in_table(fields[i].name, strlen(fields[i].name)));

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

static char *show_cell(const Display *display, const LgColumn *column, size_t row) {
    const void *value = (const char *)column->values + row * lg_type_width(column->type);
    if (column->type.id == LG_NULL || !lg_column_is_valid(column, row))
        return show_in_table(NULL, 0);

    if (lg_type_is_nested(column->type)) {
        g_auto(LgBuffer) json = {.pool = display->pool};
        lg_json_print(&json, column, row, LG_JSON_FOR_DISPLAY, NULL);
        return show_in_table(json.data, json.length);
    }
    const LgView *view = value;
    if (column->type.id == LG_TEXT)
        return show_in_table(view->data, view->length);
    if (column->type.id == LG_BINARY) {
        g_autoptr(GString) digits = g_string_new(NULL);
        for (size_t i = 0; i < view->length; i++)
            g_string_append_printf(digits, "%02x", (guchar)view->data[i]);
        return show_in_table(digits->str, digits->len);
    }
    char text[LG_PRINT_MAX];
    return show_in_table(text, lg_print_value(column->type, value, text));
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
    lay_out_table((Display *)writer, text);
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

LgWriter *lg_display_as_table(const LgWriteRequest *request) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, display_free};
    Display *display = g_new(Display, 1);
    *display =
        (Display){{&ops, LG_NEED_VALUES}, request->schema, request->pool, g_ptr_array_new_with_free_func(g_free)};
    return &display->base;
}
