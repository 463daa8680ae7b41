#include "mapping/column/rows.h"

#include "mapping/text/print.h"

/* The first byte of a cell is one of these, or else the length of a short view. A narrow number keeps only the low
 * bytes that it needs, and adds their count, 1 to 8, to LONG_VIEW. */
enum { LONG_VIEW = 245, WIDE_NUMBER = LONG_VIEW + 9 };
G_STATIC_ASSERT(WIDE_NUMBER + 1 == LG_NULL_CELL);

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

static inline char *put_view(char *at, LgView view) {
    if (G_LIKELY(view.length < LONG_VIEW)) {
        *at++ = (char)view.length;
    } else {
        *at++ = (char)LONG_VIEW;
        at = mempcpy(at, &view.length, sizeof view.length);
    }
    return lg_copy_padded(at, view.data, view.length);
}

static inline char *put_narrow(char *at, const char *value) {
    int64_t number;
    memcpy(&number, value, sizeof number);
    unsigned length = 8 - (unsigned)__builtin_clzll(((uint64_t)number ^ (uint64_t)number << 1) | 1) / 8;
    *at = (char)(LONG_VIEW + length);
    number = GINT64_TO_LE(number);
    memcpy(at + 1, &number, sizeof number);
    return at + 1 + length;
}

static inline int64_t narrow_value(const char *bytes, unsigned length) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    unsigned unused = 64 - 8 * length;
    return (int64_t)(GUINT64_FROM_LE(word) << unused) >> unused;
}

typedef struct {
    enum { FROM_RAW, FROM_VIEWS, FROM_NARROW, FROM_WIDE } way;
    const void *values;
    const uint64_t *valid;
} Feed;

static inline char *put_cell(char *at, const Feed *feed, size_t row) {
    const LgView *views = feed->values;
    if (feed->way == FROM_RAW ? views[row].null : feed->valid && !lg_bits_get(feed->valid, row)) {
        *at = (char)LG_NULL_CELL;
        return at + 1;
    }
    if (feed->way <= FROM_VIEWS)
        return put_view(at, views[row]);
    if (feed->way == FROM_NARROW)
        return put_narrow(at, (const char *)feed->values + row * 8);
    *at = (char)WIDE_NUMBER;
    return mempcpy(at + 1, (const char *)feed->values + row * 16, 16);
}

/* Each value of a nested column as bytes: its number of entries, and then those, packed as rows. */
static const LgView *nested_to_bytes(LgContext *context, const LgColumn *column, size_t n_rows) {
    const LgSpan *spans = column->values;
    size_t n_members = column->type.members->count, n_entries = 0, total = n_rows * sizeof spans->count;
    LgColumn *members = lg_arena_new(&context->arena, LgColumn, n_members);
    for (size_t row = 0; row < n_rows; row++)
        n_entries += spans[row].count;
    for (size_t i = 0; i < n_members; i++)
        members[i] = lg_column_member(context, column, n_rows, i, &n_entries);
    const LgView *entries = lg_rows_pack(context, members, n_members, n_entries, NULL);
    for (size_t i = 0; i < n_entries; i++)
        total += entries[i].length;

    LgView *bytes = lg_arena_new(&context->arena, LgView, n_rows);
    char *at = lg_arena_take(&context->arena, total);
    for (size_t row = 0; row < n_rows; row++) {
        const char *start = at;
        at = mempcpy(at, &spans[row].count, sizeof spans->count);
        for (uint32_t i = 0; i < spans[row].count; i++, entries++)
            at = mempcpy(at, entries->data, entries->length);
        bytes[row] = (LgView){start, at - start};
    }
    return bytes;
}

static Feed feed_for(LgContext *context, const LgColumn *column, size_t n_rows) {
    if (column->form == LG_UNREAD)
        return (Feed){FROM_RAW, column->raw};
    if (lg_type_is_nested(column->type))
        return (Feed){FROM_VIEWS, nested_to_bytes(context, column, n_rows), column->valid};
    if (lg_type_storage(column->type) == LG_STORAGE_VIEW)
        return (Feed){FROM_VIEWS, column->values, column->valid};
    return (Feed){lg_type_width(column->type) == 8 ? FROM_NARROW : FROM_WIDE, column->values, column->valid};
}

static size_t most_bytes(const Feed *feed, size_t n_rows) {
    if (feed->way > FROM_VIEWS)
        return n_rows * (1 + sizeof(LgInt128));
    size_t total = n_rows * (1 + sizeof(uint32_t));
    for (size_t row = 0; row < n_rows; row++)
        total += ((const LgView *)feed->values)[row].length;
    return total;
}

LgView *lg_rows_pack(LgContext *context, const LgColumn *columns, size_t n_columns, size_t n_rows,
                     const LgOrigin *origins) {
    Feed *feeds = lg_arena_new(&context->arena, Feed, n_columns);
    size_t total = n_rows * sizeof *origins;
    for (size_t i = 0; i < n_columns; i++) {
        feeds[i] = feed_for(context, &columns[i], n_rows);
        total += most_bytes(&feeds[i], n_rows);
    }
    LgView *rows = lg_arena_new(&context->arena, LgView, n_rows);
    char *at = lg_arena_take(&context->arena, total + LG_PADDING);
    for (size_t row = 0; row < n_rows; row++) {
        const char *start = at;
        if (origins)
            at = mempcpy(at, &origins[row], sizeof *origins);
        for (size_t i = 0; i < n_columns; i++)
            at = put_cell(at, &feeds[i], row);
        rows[row] = (LgView){start, at - start};
    }
    return rows;
}

/* The bytes of the cell at `*at`, which it moves on. */
static inline LgView take_cell(const char **at) {
    guint8 lead = *(*at)++;
    LgView view = {*at, lead};
    if (G_UNLIKELY(lead >= LONG_VIEW)) {
        view.length = lead < WIDE_NUMBER ? lead - LONG_VIEW : lead == WIDE_NUMBER ? 16 : 0;
        view.null = lead == LG_NULL_CELL;
        if (lead == LONG_VIEW) {
            memcpy(&view.length, view.data, sizeof view.length);
            view.data += sizeof view.length;
        }
    }
    *at = view.data + view.length;
    return view;
}

/* Called with a constant `width`, or 0 for views. */
static inline LgColumn take_values(LgContext *context, LgType type, size_t width, const char **cursors, size_t n_rows) {
    LgColumn column = lg_column_new_nullable(context, type, n_rows);
    bool has_nulls = false;
    for (size_t row = 0; row < n_rows; row++) {
        if (G_UNLIKELY((guint8)*cursors[row] == LG_NULL_CELL)) {
            lg_column_set_null(context, &column, row);
            has_nulls = true;
            if (width) {
                cursors[row]++;
                continue;
            }
        }
        if (width == 8) {
            unsigned length = (guint8)*cursors[row] - LONG_VIEW;
            ((int64_t *)column.values)[row] = narrow_value(cursors[row] + 1, length);
            cursors[row] += 1 + length;
        } else if (width) {
            memcpy((char *)column.values + row * width, cursors[row] + 1, width);
            cursors[row] += 1 + width;
        } else {
            ((LgView *)column.values)[row] = take_cell(&cursors[row]);
        }
    }
    column.valid = has_nulls ? column.valid : NULL;
    return column;
}

static LgColumn take_nested(LgContext *context, LgType type, const char **cursors, size_t n_rows) {
    LgColumn bytes = take_values(context, (LgType){LG_BINARY}, 0, cursors, n_rows);
    const LgView *views = bytes.values;
    LgSpan *spans = lg_arena_new(&context->arena, LgSpan, n_rows);
    size_t n_entries = 0, n_members = type.members->count;
    for (size_t row = 0; row < n_rows; n_entries += spans[row++].count) {
        spans[row] = (LgSpan){n_entries};
        memcpy(&spans[row].count, views[row].data, views[row].null ? 0 : sizeof spans->count);
    }
    const char **entries = lg_arena_new(&context->arena, const char *, n_entries);
    for (size_t row = 0; row < n_rows; row++) {
        const char *at = views[row].data + sizeof spans->count;
        for (uint32_t entry = 0; entry < spans[row].count; entry++) {
            entries[spans[row].start + entry] = at;
            for (size_t i = 0; i < n_members; i++)
                take_cell(&at);
        }
    }
    LgColumn *children = lg_arena_new(&context->arena, LgColumn, n_members);
    for (size_t i = 0; i < n_members; i++)
        children[i] = lg_rows_take_values(context, type.members->items[i].type, entries, n_entries);
    return (LgColumn){type, LG_FLAT, spans, bytes.valid, .children = children};
}

LgColumn lg_rows_take_values(LgContext *context, LgType type, const char **cursors, size_t n_rows) {
    if (lg_type_is_nested(type))
        return take_nested(context, type, cursors, n_rows);
    if (lg_type_storage(type) == LG_STORAGE_VIEW)
        return take_values(context, type, 0, cursors, n_rows);
    return lg_type_width(type) == 8 ? take_values(context, type, 8, cursors, n_rows)
                                    : take_values(context, type, 16, cursors, n_rows);
}

static inline bool is_number(const char *cell) {
    return (guint8)*cell > LONG_VIEW && (guint8)*cell <= WIDE_NUMBER;
}

static bool has_text(const char *const *cursors, size_t n_rows) {
    for (size_t row = 0; row < n_rows; row++)
        if ((guint8)*cursors[row] <= LONG_VIEW)
            return true;
    return false;
}

LgColumn lg_rows_take_as_typed(LgContext *context, LgType type, const char **cursors, size_t n_rows) {
    if (!has_text(cursors, n_rows))
        return lg_rows_take_values(context, type, cursors, n_rows);
    LgView *raw = lg_arena_new(&context->arena, LgView, n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        bool needs_printing = is_number(cursors[row]);
        raw[row] = take_cell(&cursors[row]);
        if (G_UNLIKELY(needs_printing)) {
            LgScalar value;
            if (raw[row].length > sizeof(int64_t))
                memcpy(&value, raw[row].data, sizeof(LgInt128));
            else
                memcpy(&value, &(int64_t){narrow_value(raw[row].data, raw[row].length)}, sizeof(int64_t));
            char *text = lg_arena_take(&context->arena, LG_PRINT_MAX);
            raw[row] = (LgView){text, lg_print_value(type, &value, text)};
        }
    }
    return (LgColumn){type, LG_UNREAD, .raw = raw};
}
