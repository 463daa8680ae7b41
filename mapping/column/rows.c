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

typedef enum { FROM_RAW, FROM_VIEWS, FROM_NARROW, FROM_WIDE } Way;

typedef struct {
    Way way;
    const void *values;
    const uint64_t *valid;
} Feed;

/* Rows are packed a column at a time, so few at once that they stay in the nearest cache. */
enum { ROWS_AT_ONCE = 64 };

/* Adds a cell to each of `count` rows from `first` on, and moves their `ends`. Called with a constant `way`. */
static inline void put_cells(Feed feed, Way way, size_t first, size_t count, char **restrict ends) {
    const LgView *views = feed.values;
    for (size_t row = first; row < first + count; row++, ends++) {
        char *at = *ends;
        if (way == FROM_RAW ? views[row].null : feed.valid && !lg_bits_get(feed.valid, row)) {
            *at++ = (char)LG_NULL_CELL;
        } else if (way <= FROM_VIEWS) {
            at = put_view(at, views[row]);
        } else if (way == FROM_NARROW) {
            at = put_narrow(at, (const char *)feed.values + row * 8);
        } else {
            *at = (char)WIDE_NUMBER;
            at = mempcpy(at + 1, (const char *)feed.values + row * 16, 16);
        }
        *ends = at;
    }
}

static void put_column(Feed feed, size_t first, size_t count, char **ends) {
    if (feed.way == FROM_RAW)
        put_cells(feed, FROM_RAW, first, count, ends);
    else if (feed.way == FROM_VIEWS)
        put_cells(feed, FROM_VIEWS, first, count, ends);
    else if (feed.way == FROM_NARROW)
        put_cells(feed, FROM_NARROW, first, count, ends);
    else
        put_cells(feed, FROM_WIDE, first, count, ends);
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
    const LgView *entries = lg_rows_pack(context, members, n_members, n_entries);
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

/* Gives each row room of its own, with enough to spare for what a short copy scribbles. */
static char **make_room(LgContext *context, const Feed *feeds, size_t n_columns, size_t n_rows) {
    size_t *sizes = memset(lg_arena_new(&context->arena, size_t, n_rows), 0, n_rows * sizeof *sizes);
    size_t fixed = LG_PADDING / 2, total = 0;
    for (const Feed *feed = feeds; feed < feeds + n_columns; feed++) {
        const LgView *views = feed->values;
        fixed += 1 + (feed->way == FROM_WIDE ? 16 : feed->way == FROM_NARROW ? 8 : sizeof views->length);
        for (size_t row = 0; feed->way <= FROM_VIEWS && row < n_rows; row++)
            sizes[row] += views[row].length;
    }
    for (size_t row = 0; row < n_rows; row++)
        total += fixed + sizes[row];
    char **starts = lg_arena_new(&context->arena, char *, n_rows);
    char *at = lg_arena_take(&context->arena, total + LG_PADDING);
    for (size_t row = 0; row < n_rows; at += fixed + sizes[row++])
        starts[row] = at;
    return starts;
}

LgView *lg_rows_pack(LgContext *context, const LgColumn *columns, size_t n_columns, size_t n_rows) {
    Feed *feeds = lg_arena_new(&context->arena, Feed, n_columns);
    for (size_t i = 0; i < n_columns; i++)
        feeds[i] = feed_for(context, &columns[i], n_rows);
    char *const *starts = make_room(context, feeds, n_columns, n_rows);
    LgView *rows = lg_arena_new(&context->arena, LgView, n_rows);
    for (size_t first = 0; first < n_rows; first += ROWS_AT_ONCE) {
        size_t count = MIN(ROWS_AT_ONCE, n_rows - first);
        char *ends[ROWS_AT_ONCE];
        memcpy((void *)ends, (const void *)(starts + first), count * sizeof *ends);
        for (size_t i = 0; i < n_columns; i++)
            put_column(feeds[i], first, count, ends);
        for (size_t i = 0; i < count; i++)
            rows[first + i] = (LgView){starts[first + i], ends[i] - starts[first + i]};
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
    void *values = column.values;
    bool has_nulls = false;
    for (size_t row = 0; row < n_rows; row++) {
        const char *at = cursors[row];
        if (G_UNLIKELY((guint8)*at == LG_NULL_CELL)) {
            lg_bits_unset(column.valid, row);
            has_nulls = true;
            if (width) {
                memset((char *)values + row * width, 0, width);
                cursors[row] = at + 1;
                continue;
            }
        }
        if (width == 8) {
            unsigned length = (guint8)*at - LONG_VIEW;
            ((int64_t *)values)[row] = narrow_value(at + 1, length);
            at += 1 + length;
        } else if (width) {
            memcpy((char *)values + row * width, at + 1, width);
            at += 1 + width;
        } else {
            ((LgView *)values)[row] = take_cell(&at);
        }
        cursors[row] = at;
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
