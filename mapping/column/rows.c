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

/* Each value of a nested column as bytes: its number of entries, and then those, packed as rows. */
static LgColumn nested_to_bytes(LgContext *context, const LgColumn *column, size_t n_rows) {
    const LgSpan *spans = column->values;
    size_t n_members = column->type.members->count, n_entries = n_rows;
    LgColumn *members = lg_arena_new(&context->arena, LgColumn, n_members);
    for (size_t i = 0; i < n_members; i++)
        members[i] = lg_column_member(context, column, n_rows, i, &n_entries);
    size_t *sizes = lg_arena_new(&context->arena, size_t, n_entries);
    g_auto(LgBuffer) packed = {context->arena.pool};
    lg_rows_pack(context, members, n_members, n_entries, &packed, sizes);

    LgColumn bytes = lg_column_new(context, (LgType){LG_BINARY}, n_rows);
    bytes.valid = column->valid;
    char *at = lg_arena_take(&context->arena, packed.length + n_rows * sizeof spans->count);
    for (size_t row = 0, done = 0; row < n_rows; row++) {
        size_t size = 0;
        for (uint32_t i = 0; i < spans[row].count; i++)
            size += *sizes++;
        ((LgView *)bytes.values)[row] = (LgView){at, sizeof spans->count + size};
        at = mempcpy(mempcpy(at, &spans[row].count, sizeof spans->count), packed.data + done, size);
        done += size;
    }
    return bytes;
}

void lg_rows_pack(LgContext *context, const LgColumn *given, size_t n_columns, size_t n_rows, LgBuffer *out,
                  size_t *sizes) {
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, n_columns);
    for (size_t i = 0; i < n_columns; i++)
        columns[i] = lg_type_is_nested(given[i].type) ? nested_to_bytes(context, &given[i], n_rows) : given[i];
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

/* Room for the cells of a column as they were packed. */
static LgColumn packed_column(LgContext *context, LgType type, size_t n_entries) {
    return lg_column_new_nullable(context, lg_type_is_nested(type) ? (LgType){LG_BINARY} : type, n_entries);
}

static LgColumn nested_from_bytes(LgContext *context, LgType type, const LgColumn *bytes, size_t n_rows) {
    const LgView *views = bytes->values;
    LgSpan *spans = lg_arena_new(&context->arena, LgSpan, n_rows);
    size_t n_entries = 0, n_members = type.members->count;
    for (size_t row = 0; row < n_rows; n_entries += spans[row++].count) {
        spans[row] = (LgSpan){n_entries};
        memcpy(&spans[row].count, views[row].data, views[row].null ? 0 : sizeof spans->count);
    }
    LgColumn *children = lg_arena_new(&context->arena, LgColumn, n_members);
    for (size_t i = 0; i < n_members; i++)
        children[i] = packed_column(context, type.members->items[i].type, n_entries);
    for (size_t row = 0; row < n_rows; row++) {
        const char *at = views[row].data + sizeof spans->count;
        for (uint32_t entry = 0; entry < spans[row].count; entry++)
            for (size_t i = 0; i < n_members; i++)
                at = unpack_cell(context, at, &children[i], spans[row].start + entry);
    }
    for (size_t i = 0; i < n_members; i++)
        if (lg_type_is_nested(type.members->items[i].type))
            children[i] = nested_from_bytes(context, type.members->items[i].type, &children[i], n_entries);
    return (LgColumn){type, LG_FLAT, spans, bytes->valid, .children = children};
}

size_t lg_rows_unpack(LgContext *context, const char **at, const char *end, LgColumn *columns, size_t n_columns,
                      size_t most) {
    LgColumn *cells = lg_arena_new(&context->arena, LgColumn, n_columns);
    for (size_t i = 0; i < n_columns; i++)
        cells[i] = lg_type_is_nested(columns[i].type) ? packed_column(context, columns[i].type, most) : columns[i];
    const char *next = *at;
    size_t row = 0;
    for (; row < most && next < end; row++)
        for (size_t i = 0; i < n_columns; i++)
            next = unpack_cell(context, next, &cells[i], row);
    for (size_t i = 0; i < n_columns; i++)
        columns[i] =
            lg_type_is_nested(columns[i].type) ? nested_from_bytes(context, columns[i].type, &cells[i], row) : cells[i];
    *at = next;
    return row;
}
