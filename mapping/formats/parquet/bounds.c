#include "mapping/formats/parquet/bounds.h"

#include <math.h>

#include "mapping/column/cpu.h"
#include "mapping/formats/parquet/write_values.h"

LG_VECTORISED(add_wholes, (LgBounds * bounds, const int64_t *values, size_t count), (bounds, values, count)) {
    int64_t least = bounds->known ? bounds->least.whole : *values;
    int64_t greatest = bounds->known ? bounds->greatest.whole : *values;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    bounds->least.whole = least;
    bounds->greatest.whole = greatest;
}

static void add_wides(LgBounds *bounds, const LgInt128 *values, size_t count) {
    LgInt128 least = bounds->known ? bounds->least.wide : *values;
    LgInt128 greatest = bounds->known ? bounds->greatest.wide : *values;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    bounds->least.wide = least;
    bounds->greatest.wide = greatest;
}

/* Turns a double's bits into a whole number of the same order, with NaNs at both ends, and back. */
static inline int64_t flip(int64_t bits) {
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

LG_VECTORISED(find_extremes, (const double *values, size_t count, double *extremes), (values, count, extremes)) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        least = MIN(least, flip(bits));
        greatest = MAX(greatest, flip(bits));
    }
    memcpy(extremes, (int64_t[]){flip(least), flip(greatest)}, 2 * sizeof *extremes);
}

static void add_reals(LgBounds *bounds, const double *values, size_t count) {
    double extremes[2];
    find_extremes(values, count, extremes);
    double least = bounds->known ? MIN(bounds->least.real, extremes[0]) : extremes[0];
    double greatest = bounds->known ? MAX(bounds->greatest.real, extremes[1]) : extremes[1];
    bounds->has_nan |= isnan(extremes[0]) || isnan(extremes[1]);
    bounds->least.real = least == 0 ? -0.0 : least;
    bounds->greatest.real = greatest == 0 ? 0.0 : greatest;
}

static inline uint64_t prefix_of(LgView view) {
    uint64_t word;
    memcpy(&word, view.data, sizeof word);
    unsigned half = 4 * MIN(view.length, sizeof word); /* Two shifts, since one by 64 is undefined. */
    return GUINT64_FROM_BE(word) & ~(UINT64_MAX >> half >> half);
}

static void set_bytes(LgBound *bound, LgView view) {
    bound->prefix = prefix_of(view);
    bound->length = MIN(view.length, sizeof bound->bytes);
    memcpy(bound->bytes, view.data, bound->length);
}

/* Cutting values short never reverses their order, so the bounds of the cut values are the cut bounds. */
static int compare_bytes(LgView view, const LgBound *bound) {
    uint32_t length = MIN(view.length, sizeof bound->bytes);
    int order = memcmp(view.data, bound->bytes, MIN(length, bound->length));
    return order ? order : (int)length - (int)bound->length;
}

static void add_views(LgBounds *bounds, const LgView *views, size_t count) {
    if (!bounds->known) {
        set_bytes(&bounds->least, *views);
        set_bytes(&bounds->greatest, *views);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix = prefix_of(views[i]);
        if (prefix <= bounds->least.prefix && compare_bytes(views[i], &bounds->least) < 0)
            set_bytes(&bounds->least, views[i]);
        if (prefix >= bounds->greatest.prefix && compare_bytes(views[i], &bounds->greatest) > 0)
            set_bytes(&bounds->greatest, views[i]);
    }
}

void lg_bounds_add(LgBounds *bounds, const LgParquetLeaf *leaf, const void *values, size_t count) {
    if (!count)
        return;
    switch (lg_type_storage(leaf->type)) {
    case LG_STORAGE_INT64:
        add_wholes(bounds, values, count);
        break;
    case LG_STORAGE_INT128:
        add_wides(bounds, values, count);
        break;
    case LG_STORAGE_DOUBLE:
        add_reals(bounds, values, count);
        break;
    case LG_STORAGE_VIEW:
        add_views(bounds, values, count);
        break;
    case LG_STORAGE_SPAN:
        g_assert_not_reached();
    }
    bounds->known = true;
}

static void add_bound(LgBounds *bounds, const LgParquetLeaf *leaf, const LgBound *bound) {
    if (leaf->physical == LG_PARQUET_BYTE_ARRAY)
        lg_bounds_add(bounds, leaf, &(LgView){bound->bytes, bound->length}, 1);
    else
        lg_bounds_add(bounds, leaf, bound, 1);
}

void lg_bounds_merge(LgBounds *bounds, const LgParquetLeaf *leaf, const LgBounds *other) {
    if (!other->known)
        return;
    add_bound(bounds, leaf, &other->least);
    add_bound(bounds, leaf, &other->greatest);
    bounds->has_nan |= other->has_nan;
}

/* Where the character, or for binary the byte, that holds position `at` begins. */
static uint32_t start_of_unit(const LgBound *bound, uint32_t at, bool text) {
    while (text && at > 0 && (bound->bytes[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Makes a shortened bound greater than all that begins with it, by raising the last unit that can be raised. */
static bool round_up(LgBound *bound, bool text) {
    while (bound->length) {
        bound->length = start_of_unit(bound, bound->length - 1, text);
        char *last = bound->bytes + bound->length;
        if (!text && (guint8)*last < 0xff) {
            *last = (char)(*last + 1);
            bound->length++;
            return true;
        }
        gunichar next = text ? g_utf8_get_char(last) + 1 : 0;
        if (text && g_unichar_validate(next)) {
            bound->length += g_unichar_to_utf8(next, last); /* At most one byte longer, for which there is room. */
            return true;
        }
    }
    return false;
}

/* Gives whether the bound is still exact. */
static bool shorten(LgBound *bound, bool text) {
    if (bound->length <= LG_BOUND_LENGTH)
        return true;
    bound->length = start_of_unit(bound, LG_BOUND_LENGTH, text);
    return false;
}

bool lg_bounds_limits(const LgBounds *bounds, const LgParquetLeaf *leaf, LgLimits *limits) {
    /* Spark and DuckDB sort NaN above all else, and would skip a chunk whose bounds left it out. */
    if (!bounds->known || bounds->has_nan)
        return false;
    *limits = (LgLimits){bounds->least, bounds->greatest, true, true};
    if (leaf->physical != LG_PARQUET_BYTE_ARRAY)
        return true;
    bool text = leaf->type.id == LG_TEXT;
    limits->least_exact = shorten(&limits->least, text);
    limits->greatest_exact = shorten(&limits->greatest, text);
    return limits->greatest_exact || round_up(&limits->greatest, text);
}

static void write_bound(const LgBound *bound, const LgParquetLeaf *leaf, LgThrift *statistics, int id) {
    if (leaf->physical == LG_PARQUET_BYTE_ARRAY) {
        lg_thrift_binary(statistics, id, bound->bytes, bound->length);
        return;
    }
    g_auto(LgBuffer) plain = {.pool = statistics->out->pool};
    lg_parquet_put_plain(leaf, bound, 1, &plain);
    lg_thrift_binary(statistics, id, plain.data, plain.length);
}

void lg_bounds_write(const LgBounds *bounds, const LgParquetLeaf *leaf, LgThrift *statistics) {
    LgLimits limits;
    if (!lg_bounds_limits(bounds, leaf, &limits))
        return;
    write_bound(&limits.greatest, leaf, statistics, 5);
    write_bound(&limits.least, leaf, statistics, 6);
    lg_thrift_bool(statistics, 7, limits.greatest_exact);
    lg_thrift_bool(statistics, 8, limits.least_exact);
}
