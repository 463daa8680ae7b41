#include "mapping/formats/json/print.h"

#include <math.h>

#include "mapping/formats/json/bytes.h"
#include "mapping/text/print.h"

static inline bool needs_escape(char c) {
    return c == '"' || c == '\\' || (unsigned char)c < ' ';
}

static void print_escape(LgBuffer *out, char c) {
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    char *at = lg_buffer_reserve(out, sizeof "\\u0000"), letter = letters[(unsigned char)c];
    at[0] = '\\';
    at[1] = letter;
    out->length += letter ? 2 : g_snprintf(at, sizeof "\\u0000", "\\u%04x", c);
}

static void print_any_string(LgBuffer *out, const char *at, size_t length) {
    lg_buffer_append_byte(out, '"');
    for (const char *end = at + length; at < end;) {
        const char *start = at;
        while (at < end && !needs_escape(*at))
            at++;
        lg_buffer_append(out, start, at - start);
        if (at < end)
            print_escape(out, *at++);
    }
    lg_buffer_append_byte(out, '"');
}

void lg_json_print_name(LgBuffer *out, const char *name) {
    print_any_string(out, name, strlen(name));
}

/* Copies while it looks for anything to escape, which most text lacks. */
static inline void print_text(LgBuffer *out, LgView text) {
    char *to = lg_buffer_reserve(out, (size_t)text.length + 2);
    for (size_t at = 0; at < text.length; at += sizeof(LgJsonBytes)) {
        LgJsonBytes bytes = lg_json_load(text.data + at);
        uint32_t special = lg_json_bits((bytes == '"') | (bytes == '\\') | ((bytes & -32) == 0));
        if (special && at + __builtin_ctz(special) < text.length) {
            print_any_string(out, text.data, text.length);
            return;
        }
        memcpy(to + 1 + at, &bytes, sizeof bytes);
    }
    to[0] = to[text.length + 1] = '"';
    out->length += (size_t)text.length + 2;
}

static void print_binary(LgBuffer *out, LgView bytes) {
    g_autofree char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);
    lg_json_print_name(out, text);
}

static inline void print_plain(LgBuffer *out, LgType type, const void *value, bool quoted) {
    char *at = lg_buffer_reserve(out, LG_PRINT_MAX + 2);
    *at = '"';
    size_t length = lg_print_value(type, value, at + quoted);
    at[length + quoted] = '"';
    out->length += length + (quoted ? 2 : 0);
}

static gboolean print_real(LgBuffer *out, LgType type, const double *value, LgJsonUse use, GError **error) {
    if (!isfinite(*value) && use == LG_JSON_EXACT)
        return lg_fail(error, LG_ERROR_DATA,
                       "JSON has no way to write %s\n  turn such values into NULL or text, or write Parquet",
                       isnan(*value) ? "NaN" : "infinity");
    size_t start = out->length;
    print_plain(out, type, value, !isfinite(*value));
    /* Readers take 3 for a whole number, and -0 for 0. */
    if (isfinite(*value) && *value == trunc(*value) && !memchr(out->data + start, 'e', out->length - start))
        lg_buffer_append(out, ".0", 2);
    return TRUE;
}

static gboolean print_key(LgBuffer *out, const LgColumn *keys, size_t entry, LgJsonUse use, GError **error) {
    if (!lg_column_is_valid(keys, entry) && use == LG_JSON_EXACT)
        return lg_fail(error, LG_ERROR_DATA, "JSON has no way to write a map's key that is NULL");
    size_t start = out->length;
    if (!lg_json_print(out, keys, entry, use, error))
        return FALSE;
    if (out->data[start] != '"') {
        g_autofree char *text = g_strndup(out->data + start, out->length - start);
        out->length = start;
        lg_json_print_name(out, text);
    }
    return TRUE;
}

static gboolean print_nested(LgBuffer *out, const LgColumn *column, LgSpan span, LgJsonUse use, GError **error) {
    const LgTypeId id = column->type.id;
    const LgMembers *members = column->type.members;
    lg_buffer_append_byte(out, id == LG_LIST ? '[' : '{');
    for (size_t i = 0; i < (id == LG_STRUCT ? members->count : span.count); i++) {
        if (i)
            lg_buffer_append_byte(out, ',');
        if (id == LG_STRUCT)
            lg_json_print_name(out, members->items[i].name);
        else if (id == LG_MAP && !print_key(out, column->children, span.start + i, use, error))
            return FALSE;
        if (id != LG_LIST)
            lg_buffer_append_byte(out, ':');
        const LgColumn *child = &column->children[id == LG_STRUCT ? i : id == LG_MAP];
        if (!lg_json_print(out, child, span.start + (id == LG_STRUCT ? 0 : i), use, error))
            return FALSE;
    }
    lg_buffer_append_byte(out, id == LG_LIST ? ']' : '}');
    return TRUE;
}

gboolean lg_json_print(LgBuffer *out, const LgColumn *column, size_t entry, LgJsonUse use, GError **error) {
    const LgTypeId id = lg_column_is_valid(column, entry) ? column->type.id : LG_NULL;
    switch (id) {
    case LG_NULL:
        lg_buffer_append(out, "null", 4);
        return TRUE;
    case LG_TEXT:
        print_text(out, ((const LgView *)column->values)[entry]);
        return TRUE;
    case LG_BINARY:
        print_binary(out, ((const LgView *)column->values)[entry]);
        return TRUE;
    case LG_FLOAT:
    case LG_DOUBLE:
        return print_real(out, column->type, (const double *)column->values + entry, use, error);
    case LG_LIST:
    case LG_MAP:
    case LG_STRUCT:
        return print_nested(out, column, ((const LgSpan *)column->values)[entry], use, error);
    default:
        print_plain(out, column->type, (const char *)column->values + entry * lg_type_width(column->type),
                    id == LG_DATE || id == LG_TIME || id == LG_TIMESTAMP);
        return TRUE;
    }
}

gboolean lg_json_print_cells(const LgColumn *column, size_t first, size_t count, LgArena *arena, LgView *cells,
                             GError **error) {
    g_auto(LgBuffer) text = {.pool = arena->pool};
    for (size_t i = 0; i < count; i++) {
        bool valid = lg_column_is_valid(column, first + i);
        text.length = 0;
        if (valid && !lg_json_print(&text, column, first + i, LG_JSON_EXACT, error))
            return FALSE;
        cells[i] = valid ? (LgView){memcpy(lg_arena_take(arena, text.length), text.data, text.length), text.length}
                         : (LgView){lg_view_empty.data, 0, true};
    }
    return TRUE;
}
