#include "mapping/formats/parquet/read_leaf.h"

#include "mapping/column/cpu.h"
#include "mapping/formats/parquet/read_values.h"

enum { LOOKAHEAD = 1024, MOST_LEVELS = 1 << 24 };

struct LgLeafReader {
    const LgStoredLeaf *leaf;
    LgPages *pages;
    size_t next_page;
    GArray *held;  /* LgPage: the current one, last, and those that the batch still borrows from. */
    uint64_t left; /* Level entries in the current page. */
    LgPageParts parts;
    bool has_indexes;
    LgRuns indexes;
    LgValues values;
    uint32_t *upcoming; /* Repetition levels, read early to see where a row ends. */
    size_t upcoming_at, n_upcoming;
};

/* A batch in the making. The values from `n_flat` on are as yet only dictionary indexes. */
typedef struct {
    LgLeafRows rows;
    uint32_t *indexes;
    size_t n_flat, capacity;
    LgArena *arena;
    bool is_skipped;
} Making;

LgLeafReader *lg_leaf_reader_new(const LgStoredLeaf *leaf, LgPages *pages, LgPool *pool) {
    LgLeafReader *reader = g_new(LgLeafReader, 1);
    *reader = (LgLeafReader){leaf, pages, .held = g_array_new(FALSE, FALSE, sizeof(LgPage)), .values = {leaf, {pool}},
                             .upcoming = leaf->max_repetition ? g_new(uint32_t, LOOKAHEAD) : NULL};
    g_array_set_clear_func(reader->held, (GDestroyNotify)lg_page_clear);
    return reader;
}

/* Whether an LgPagePlace tells all about where the reader is. */
static bool has_place(const LgLeafReader *reader) {
    return reader->left && !reader->leaf->max_repetition &&
           (reader->has_indexes ||
            (reader->values.encoding == LG_PARQUET_PLAIN && reader->leaf->physical != LG_PARQUET_BOOLEAN));
}

static LgPagePlace place_of(const LgLeafReader *reader) {
    return (LgPagePlace){reader->left, reader->parts, reader->indexes, reader->values.in};
}

void lg_leaf_reader_mark(const LgLeafReader *reader) {
    LgPagePlace place = place_of(reader);
    if (has_place(reader))
        lg_pages_mark(reader->pages, reader->next_page - 1, &place);
}

/* Passes as many as it can of the page's first `n_rows` by going to its mark, and gives how many remain. */
static uint64_t resume(LgLeafReader *reader, uint64_t n_rows) {
    if (!n_rows || !has_place(reader))
        return n_rows;
    uint64_t least_left = reader->left - n_rows;
    LgPagePlace place = place_of(reader);
    lg_pages_resume(reader->pages, reader->next_page - 1, least_left, &place);
    reader->left = place.left;
    reader->parts = place.parts;
    reader->indexes = place.indexes;
    reader->values.in = place.plain;
    return place.left - least_left;
}

void lg_leaf_reader_free(LgLeafReader *reader) {
    g_array_unref(reader->held);
    lg_buffer_clear(&reader->values.previous);
    g_free(reader->upcoming);
    g_free(reader);
}

/* After the last page, `left` stays 0. */
static gboolean turn_page(LgLeafReader *reader, GError **error) {
    if (lg_type_storage(reader->leaf->type) != LG_STORAGE_VIEW)
        g_array_set_size(reader->held, 0);
    LgPage page;
    gboolean got = lg_pages_get(reader->pages, reader->next_page++, &page, error);
    g_array_append_val(reader->held, page);
    if (!got || !page.n_values)
        return got;
    reader->left = page.n_values;
    reader->parts = lg_page_parts(&page, reader->leaf);
    reader->has_indexes = lg_page_has_indexes(&page);
    if (!reader->has_indexes)
        return lg_values_open(&reader->values, page.encoding, reader->parts.values, error);
    unsigned width = lg_cursor_byte(&reader->parts.values);
    reader->indexes = lg_runs(reader->parts.values, width);
    return TRUE;
}

static void *moved(LgArena *arena, const void *from, size_t used, size_t size) {
    void *to = lg_arena_take(arena, size);
    return from ? memcpy(to, from, used) : to;
}

static void make_room(const LgStoredLeaf *leaf, Making *making, size_t capacity) {
    LgLeafRows *rows = &making->rows;
    size_t width = lg_type_width(leaf->type), level = sizeof(uint32_t);
    making->capacity = capacity;
    making->indexes = moved(making->arena, making->indexes, rows->n_values * level, capacity * level);
    rows->column.values = moved(making->arena, rows->column.values, making->n_flat * width, capacity * width);
    if (leaf->max_repetition)
        rows->repetitions = moved(making->arena, rows->repetitions, rows->n_levels * level, capacity * level);
    if (rows->definitions)
        rows->definitions = moved(making->arena, rows->definitions, rows->n_levels * level, capacity * level);
}

static void look_up_indexes(const LgLeafReader *reader, Making *making) {
    const void *entries = lg_pages_dictionary(reader->pages)->values;
    const uint32_t *indexes = making->indexes;
    void *values = making->rows.column.values;
    size_t first = making->n_flat, end = making->n_flat = making->rows.n_values;
    if (lg_type_width(reader->leaf->type) == 8)
        for (size_t i = first; i < end; i++)
            memcpy((char *)values + 8 * i, (const char *)entries + 8 * (size_t)indexes[i], 8);
    else
        for (size_t i = first; i < end; i++)
            memcpy((char *)values + 16 * i, (const char *)entries + 16 * (size_t)indexes[i], 16);
}

LG_VECTORISED(tally, (const uint32_t *numbers, size_t count, uint32_t least, size_t *total),
              (numbers, count, least, total)) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += numbers[i] >= least;
    *total = found;
}

static size_t count_from(const uint32_t *numbers, size_t count, uint32_t least) {
    size_t total;
    tally(numbers, count, least, &total);
    return total;
}

static gboolean take_values(LgLeafReader *reader, Making *making, size_t count, GError **error) {
    LgLeafRows *rows = &making->rows;
    if (!count)
        return TRUE;
    if (making->is_skipped && !reader->has_indexes)
        return lg_values_read(&reader->values, count, NULL, making->arena, error);
    if (!reader->has_indexes) {
        look_up_indexes(reader, making);
        char *out = (char *)rows->column.values + rows->n_values * lg_type_width(reader->leaf->type);
        making->n_flat = rows->n_values += count;
        return lg_values_read(&reader->values, count, out, making->arena, error);
    }
    if (making->is_skipped) {
        lg_runs_read(&reader->indexes, NULL, count); /* Failure sticks, for the next read to find. */
        return TRUE;
    }
    uint32_t *indexes = making->indexes + rows->n_values;
    size_t n_entries = lg_pages_dictionary(reader->pages)->n_entries;
    lg_runs_read(&reader->indexes, indexes, count);
    rows->n_values += count;
    return (n_entries && !reader->indexes.in.failed && !count_from(indexes, count, n_entries - 1)) ||
           lg_parquet_damaged(error, "a page's dictionary indexes cannot be read");
}

/* Takes `count` level entries of the current page, but for their repetition levels. */
static gboolean take_levels(LgLeafReader *reader, Making *making, size_t count, GError **error) {
    LgLeafRows *rows = &making->rows;
    LgRuns *runs = &reader->parts.definitions;
    const uint32_t most = reader->leaf->max_definition;
    const size_t first = rows->n_levels;
    reader->left -= count;
    rows->n_levels += count;
    if (!rows->definitions && (!most || lg_runs_pass(runs, most, count)))
        return take_values(reader, making, count, error);

    if (!rows->definitions) {
        rows->definitions = lg_arena_new(making->arena, uint32_t, making->capacity);
        for (size_t i = 0; i < first; i++)
            rows->definitions[i] = most;
    }
    lg_runs_read(runs, rows->definitions + first, count);
    if (runs->in.failed || (most & (most + 1) && count_from(rows->definitions + first, count, most + 1)))
        return lg_parquet_damaged(error, "a page's levels cannot be read");
    return take_values(reader, making, count_from(rows->definitions + first, count, most), error);
}

static gboolean fail_short(GError **error) {
    return lg_parquet_damaged(error, "a column has fewer rows than its row group");
}

static gboolean take_flat_rows(LgLeafReader *reader, Making *making, size_t n_rows, GError **error) {
    while (making->rows.n_levels < n_rows) {
        if (!reader->left && !turn_page(reader, error))
            return FALSE;
        if (!reader->left)
            return fail_short(error);
        if (!take_levels(reader, making, MIN(reader->left, n_rows - making->rows.n_levels), error))
            return FALSE;
    }
    return TRUE;
}

/* After the last page, `n_upcoming` stays 0. */
static gboolean look_ahead(LgLeafReader *reader, GError **error) {
    if (!reader->left && !turn_page(reader, error))
        return FALSE;
    reader->upcoming_at = 0;
    reader->n_upcoming = MIN(reader->left, LOOKAHEAD);
    lg_runs_read(&reader->parts.repetitions, reader->upcoming, reader->n_upcoming);
    return (!reader->parts.repetitions.in.failed &&
            !count_from(reader->upcoming, reader->n_upcoming, reader->leaf->max_repetition + 1)) ||
           lg_parquet_damaged(error, "a page's levels cannot be read");
}

/* How many of `levels` come before the row after `*n_rows` more. Takes the rows among them off that number. */
static size_t count_within_rows(const uint32_t *levels, size_t count, size_t *n_rows) {
    size_t left = *n_rows, n_begun = count - count_from(levels, count, 1), within = 0;
    *n_rows -= MIN(n_begun, left);
    if (n_begun <= left)
        return count;
    while (levels[within] || left)
        left -= !levels[within++];
    return within;
}

/* A row ends only where the next begins, which may be pages later. */
static gboolean take_nested_rows(LgLeafReader *reader, Making *making, size_t n_rows, GError **error) {
    LgLeafRows *rows = &making->rows;
    for (;;) {
        if (!reader->n_upcoming && !look_ahead(reader, error))
            return FALSE;
        const uint32_t *levels = reader->upcoming + reader->upcoming_at;
        size_t count = count_within_rows(levels, reader->n_upcoming, &n_rows);
        if (!count)
            return !n_rows || fail_short(error);
        if (making->is_skipped)
            rows->n_levels = rows->n_values = 0;
        if (rows->n_levels + count > MOST_LEVELS)
            return lg_fail(error, LG_ERROR_DATA, "neighbouring rows hold more than the limit of %d list elements",
                           MOST_LEVELS);
        if (rows->n_levels + count > making->capacity)
            make_room(reader->leaf, making, MIN(2 * (rows->n_levels + count), MOST_LEVELS));
        memcpy(rows->repetitions + rows->n_levels, levels, count * sizeof *levels);
        reader->upcoming_at += count;
        reader->n_upcoming -= count;
        if (!take_levels(reader, making, count, error))
            return FALSE;
    }
}

static gboolean take_rows(LgLeafReader *reader, Making *making, size_t n_rows, GError **error) {
    if (reader->held->len > 1)
        g_array_remove_range(reader->held, 0, reader->held->len - 1);
    make_room(reader->leaf, making, reader->leaf->max_repetition ? 4 * n_rows : n_rows);
    return (reader->leaf->max_repetition ? take_nested_rows : take_flat_rows)(reader, making, n_rows, error);
}

gboolean lg_leaf_reader_seek(LgLeafReader *reader, uint64_t row, LgArena *arena, GError **error) {
    uint64_t left = 0;
    if (!lg_pages_find(reader->pages, row, &reader->next_page, &left, error) || !turn_page(reader, error))
        return FALSE;
    left = resume(reader, left);
    for (bool more = row > 0; more; more = left > 0) { /* Even with no rows to skip, the end of one may come first. */
        size_t n_rows = MIN(left, LG_BATCH_ROWS);
        if (!take_rows(reader, &(Making){.arena = arena, .is_skipped = true}, n_rows, error))
            return FALSE;
        lg_arena_reset(arena);
        left -= n_rows;
    }
    if (row)
        lg_leaf_reader_mark(reader);
    return TRUE;
}

gboolean lg_leaf_reader_read(LgLeafReader *reader, size_t n_rows, LgArena *arena, LgLeafRows *rows, GError **error) {
    Making making = {.rows.column = {reader->leaf->type, LG_FLAT}, .arena = arena};
    if (!take_rows(reader, &making, n_rows, error))
        return FALSE;
    *rows = making.rows;
    if (rows->n_values == rows->n_levels)
        rows->definitions = NULL;
    if (making.n_flat || !rows->n_values) {
        look_up_indexes(reader, &making);
    } else {
        rows->column = *lg_pages_dictionary(reader->pages);
        rows->column.indexes = making.indexes;
    }
    return !rows->repetitions || !rows->repetitions[0] || lg_parquet_damaged(error, "a column begins inside a row");
}
