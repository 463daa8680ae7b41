#include "mapping/formats/parquet/read_values.h"

#include "mapping/formats/decompress.h"

enum { DELTA = 5, DELTA_LENGTHS, DELTA_PREFIXES, SPLIT = 9, ALP };

static bool is_bytes(const LgStoredLeaf *leaf) {
    return leaf->physical >= LG_PARQUET_BYTE_ARRAY;
}

gboolean lg_values_open(LgValues *values, int64_t encoding, LgCursor in, GError **error) {
    const LgStoredLeaf *leaf = values->leaf;
    bool is_boolean = leaf->physical == LG_PARQUET_BOOLEAN;
    values->encoding = encoding;
    if (encoding == LG_PARQUET_PLAIN) {
        if (is_boolean)
            values->booleans = lg_runs_bare(in, 1, false);
    } else if (encoding == LG_PARQUET_RLE && is_boolean) {
        values->booleans = lg_runs(lg_cursor_split(&in, lg_cursor_little(&in, 4)), 1);
    } else if (encoding == DELTA && (leaf->physical == LG_PARQUET_INT32 || leaf->physical == LG_PARQUET_INT64)) {
        values->numbers = lg_deltas(in);
    } else if ((encoding == DELTA_LENGTHS || encoding == DELTA_PREFIXES) && is_bytes(leaf)) {
        if (encoding == DELTA_PREFIXES)
            in = lg_deltas_end(values->prefixes = lg_deltas(in));
        in = lg_deltas_end(values->numbers = lg_deltas(in));
    } else if (encoding == SPLIT && leaf->width && !is_boolean) {
        values->n_split = in.left / leaf->width;
        values->n_joined = 0;
    } else if (encoding == ALP) {
        return lg_fail(error, LG_ERROR_DATA, "lakegate does not read the ALP encoding; have the file written without");
    } else {
        return lg_fail(error, LG_ERROR_DATA, "encoding %" G_GINT64_FORMAT " is not known for this type", encoding);
    }
    values->in = in;
    return TRUE;
}

/* Called with a constant `width` where it matters, so that the loop is vectorised. */
static inline void join(const uint8_t *restrict from, size_t stride, size_t width, size_t count, uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            to[i * width + byte] = from[byte * stride + i];
}

static const void *read_split(LgValues *values, size_t count, LgArena *arena) {
    if (count > values->n_split - values->n_joined)
        return NULL;
    size_t width = values->leaf->width;
    const uint8_t *from = values->in.at + values->n_joined;
    uint8_t *joined = lg_arena_take(arena, count * width);
    if (width == 4)
        join(from, values->n_split, 4, count, joined);
    else if (width == 8)
        join(from, values->n_split, 8, count, joined);
    else
        join(from, values->n_split, width, count, joined);
    values->n_joined += count;
    return joined;
}

static uint64_t *read_deltas(LgDeltas *deltas, size_t count, LgArena *arena) {
    uint64_t *numbers = lg_arena_new(arena, uint64_t, count);
    lg_deltas_read(deltas, numbers, count);
    return deltas->in.failed ? NULL : numbers;
}

/* Values of one width, as PLAIN has them. NULL if the page lacks them. */
static const void *read_fixed(LgValues *values, size_t count, LgArena *arena) {
    if (values->leaf->physical == LG_PARQUET_BOOLEAN) {
        uint32_t *bits = lg_arena_new(arena, uint32_t, count);
        lg_runs_read(&values->booleans, bits, count);
        return values->booleans.in.failed ? NULL : bits;
    }
    if (values->encoding == SPLIT)
        return read_split(values, count, arena);
    if (values->encoding == LG_PARQUET_PLAIN)
        return lg_cursor_take(&values->in, count * values->leaf->width);

    const uint64_t *numbers = read_deltas(&values->numbers, count, arena);
    if (!numbers || values->leaf->width == 8)
        return numbers;
    uint32_t *narrow = lg_arena_new(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        narrow[i] = numbers[i];
    return narrow;
}

static bool read_plain_views(LgCursor *in, size_t count, LgView *views) {
    enum { LINE = 64, AHEAD = 4096 };
    if (!in->at) /* A page that was cut short. */
        return false;
    const char *at = (const char *)in->at;
    size_t left = in->left;
    for (size_t i = 0; i < count; i++) {
        uint32_t length;
        memcpy(&length, at, sizeof length); /* The padding allows it. */
        size_t size = sizeof length + length;
        if (G_UNLIKELY(size > left))
            return false;
        views[i] = (LgView){at + sizeof length, length};
        /* Each length says where the next is, so among long values the processor cannot look ahead by itself. */
        for (size_t line = 0; size > LINE && line < MIN(size, AHEAD); line += LINE)
            __builtin_prefetch(at + AHEAD + line);
        at += size;
        left -= size;
    }
    return lg_cursor_take(in, in->left - left) != NULL;
}

/* Makes suffixes into whole values. */
static bool add_prefixes(LgValues *values, size_t count, LgView *views, LgArena *arena) {
    const uint64_t *prefixes = read_deltas(&values->prefixes, count, arena);
    if (!prefixes)
        return false;
    size_t total = 0, length = values->previous.length;
    for (size_t i = 0; i < count; i++) {
        if ((uint32_t)prefixes[i] > length)
            return false;
        length = (size_t)(uint32_t)prefixes[i] + views[i].length;
        total += length;
    }
    if (total > LG_MAX_BLOCK_BYTES)
        return false;

    char *at = lg_arena_take(arena, total + LG_PADDING);
    const char *previous = values->previous.data ? values->previous.data : lg_view_empty.data;
    for (size_t i = 0; i < count; i++) {
        char *end = lg_copy_padded(lg_copy_padded(at, previous, (uint32_t)prefixes[i]), views[i].data, views[i].length);
        views[i] = (LgView){at, end - at};
        previous = at;
        at = end;
    }
    values->previous.length = 0;
    lg_buffer_append(&values->previous, previous, length);
    return true;
}

static bool read_delta_views(LgValues *values, size_t count, LgView *views, LgArena *arena) {
    const uint64_t *lengths = read_deltas(&values->numbers, count, arena);
    for (size_t i = 0; lengths && i < count; i++)
        views[i] = (LgView){(const char *)lg_cursor_take(&values->in, (uint32_t)lengths[i]), lengths[i]};
    if (!lengths || values->in.failed ||
        (values->encoding == DELTA_PREFIXES && !add_prefixes(values, count, views, arena)))
        return false;
    for (size_t i = 0; values->leaf->width && i < count; i++)
        if (views[i].length != values->leaf->width)
            return false;
    return true;
}

static bool read_views(LgValues *values, size_t count, LgView *views, LgArena *arena) {
    uint32_t width = values->leaf->width;
    if (values->encoding == DELTA_LENGTHS || values->encoding == DELTA_PREFIXES)
        return read_delta_views(values, count, views, arena);
    if (!width)
        return read_plain_views(&values->in, count, views);
    const char *fixed = read_fixed(values, count, arena);
    for (size_t i = 0; fixed && i < count; i++)
        views[i] = (LgView){fixed + i * width, width};
    return fixed != NULL;
}

gboolean lg_values_read(LgValues *values, size_t count, void *out, LgArena *arena, GError **error) {
    const LgStoredLeaf *leaf = values->leaf;
    if (!count)
        return TRUE;
    const void *stored = NULL;
    if (is_bytes(leaf)) {
        LgView *views = out && leaf->stored_as == LG_STORED_BYTES ? out : lg_arena_new(arena, LgView, count);
        stored = read_views(values, count, views, arena) ? views : NULL;
    } else {
        stored = read_fixed(values, count, arena);
    }
    if (!stored)
        return lg_parquet_damaged(error, "a page's values cannot be read");
    return !out || lg_values_convert(leaf, stored, count, out, arena, error);
}
