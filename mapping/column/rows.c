#include "mapping/column/rows.h"

#include "mapping/text/print.h"

#define NULL_LENGTH UINT32_MAX

LgColumn lg_column_as_text(LgContext *context, LgColumn *column, size_t n_rows, bool as_typed) {
    LgColumn text = lg_column_new(context, (LgType){LG_TEXT}, n_rows);
    const LgView *raw = as_typed ? column->raw : NULL;
    if (!raw)
        lg_column_flatten(context, column, n_rows);
    const LgView *views = raw ? raw : lg_type_storage(column->type) == LG_STORAGE_VIEW ? column->values : NULL;
    char *at = views ? NULL : lg_arena_take(&context->arena, n_rows * LG_PRINT_MAX);

    LgView *cells = text.values;
    for (size_t row = 0; row < n_rows && !context->stop; row++) {
        if (raw ? raw[row].null : column->type.id == LG_NULL || !lg_column_is_valid(column, row)) {
            lg_column_set_null(context, &text, row);
            cells[row].null = true;
        } else if (views) {
            cells[row] = (LgView){views[row].data, views[row].length};
        } else {
            const char *value = (const char *)column->values + row * lg_type_width(column->type);
            cells[row] = (LgView){at, lg_print_value(column->type, value, at)};
            at += cells[row].length;
        }
    }
    return text;
}

static void pack_views(const LgColumn *column, size_t n_rows, char **cursors) {
    const LgView *views = column->values;
    for (size_t row = 0; row < n_rows; row++) {
        bool valid = lg_column_is_valid(column, row);
        uint32_t length = valid ? views[row].length : NULL_LENGTH;
        char *at = mempcpy(cursors[row], &length, sizeof length);
        cursors[row] = mempcpy(at, views[row].data, valid ? length : 0);
    }
}

/* Called with a constant `width`, so that each copy is one move. */
static inline void pack_numbers(const LgColumn *column, size_t width, size_t n_rows, char **cursors) {
    for (size_t row = 0; row < n_rows; row++) {
        *cursors[row] = (char)lg_column_is_valid(column, row);
        cursors[row] = mempcpy(cursors[row] + 1, (const char *)column->values + row * width, width);
    }
}

static void measure(const LgColumn *column, size_t n_rows, size_t *sizes) {
    bool is_view = lg_type_storage(column->type) == LG_STORAGE_VIEW;
    size_t fixed = is_view ? sizeof(uint32_t) : 1 + lg_type_width(column->type);
    const LgView *views = column->values;
    for (size_t row = 0; row < n_rows; row++)
        sizes[row] += fixed + (is_view && lg_column_is_valid(column, row) ? views[row].length : 0);
}

void lg_rows_pack(LgContext *context, const LgColumn *columns, size_t n_columns, size_t n_rows, LgBuffer *out,
                  size_t *sizes) {
    memset(sizes, 0, n_rows * sizeof *sizes);
    for (size_t i = 0; i < n_columns; i++)
        measure(&columns[i], n_rows, sizes);
    size_t total = 0;
    for (size_t row = 0; row < n_rows; row++)
        total += sizes[row];
    char **cursors = lg_arena_new(&context->arena, char *, n_rows), *at = lg_buffer_extend(out, total);
    for (size_t row = 0; row < n_rows; at += sizes[row++])
        cursors[row] = at;

    for (size_t i = 0; i < n_columns; i++) {
        if (lg_type_storage(columns[i].type) == LG_STORAGE_VIEW)
            pack_views(&columns[i], n_rows, cursors);
        else if (lg_type_width(columns[i].type) == 8)
            pack_numbers(&columns[i], 8, n_rows, cursors);
        else
            pack_numbers(&columns[i], 16, n_rows, cursors);
    }
}

static inline const char *unpack_cell(LgContext *context, const char *at, LgColumn *column, size_t row) {
    if (lg_type_storage(column->type) == LG_STORAGE_VIEW) {
        uint32_t length;
        memcpy(&length, at, sizeof length);
        at += sizeof length;
        bool is_null = length == NULL_LENGTH;
        if (is_null)
            lg_column_set_null(context, column, row);
        ((LgView *)column->values)[row] = (LgView){at, is_null ? 0 : length, is_null};
        return is_null ? at : at + length;
    }
    size_t width = lg_type_width(column->type);
    if (!*at)
        lg_column_set_null(context, column, row);
    else if (width == 8)
        memcpy((char *)column->values + row * 8, at + 1, 8);
    else
        memcpy((char *)column->values + row * 16, at + 1, 16);
    return at + 1 + width;
}

size_t lg_rows_unpack(LgContext *context, const char **at, const char *end, LgColumn *columns, size_t n_columns,
                      size_t most) {
    const char *next = *at;
    size_t row = 0;
    for (; row < most && next < end; row++)
        for (size_t i = 0; i < n_columns; i++)
            next = unpack_cell(context, next, &columns[i], row);
    *at = next;
    return row;
}
