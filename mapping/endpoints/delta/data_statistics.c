/* Numbers are printed here, because Jansson would turn a decimal into a double. */
#include "mapping/endpoints/delta/data_statistics.h"

#include <float.h>
#include <jansson.h>
#include <math.h>

#include "mapping/text/print.h"

/* The years 1 to 9999, which every engine parses. */
enum { FIRST_DAY = -719162, LAST_DAY = 2932896, MICROS_PER_MILLI = 1000 };
#define MICROS_PER_DAY G_TIME_SPAN_DAY

typedef enum { LEAST, GREATEST, NULLS } Figure;

typedef struct {
    const LgParquetSummary *summary;
    Figure figure;
    size_t leaf, n_left;
} Walk;

static char *quote(const char *text, size_t length) {
    json_auto_t *string = memchr(text, 0, length) ? NULL : json_stringn(text, length);
    return string ? json_dumps(string, JSON_ENCODE_ANY) : NULL;
}

static char *print(LgType type, const void *value) {
    char text[LG_PRINT_MAX];
    size_t length = lg_print_value(type, value, text);
    return type.id == LG_DATE || type.id == LG_TIMESTAMP ? quote(text, length) : g_strndup(text, length);
}

/* Bounds are in milliseconds, so each is rounded outwards. */
static char *print_timestamp(LgType type, int64_t micros, Figure figure) {
    if (micros < FIRST_DAY * MICROS_PER_DAY || micros > (LAST_DAY + 1) * MICROS_PER_DAY - MICROS_PER_MILLI)
        return NULL;
    int64_t excess = (micros % MICROS_PER_MILLI + MICROS_PER_MILLI) % MICROS_PER_MILLI;
    micros += (excess && figure == GREATEST ? MICROS_PER_MILLI : 0) - excess;
    return print(type, &micros);
}

/* Some engines read a decimal bound by way of a double. */
static char *print_decimal(LgType type, const LgBound *bound) {
    LgInt128 digits = lg_type_storage(type) == LG_STORAGE_INT128 ? bound->wide : bound->whole;
    return fabs((double)digits) < pow(10, DBL_DIG) ? print(type, bound) : NULL;
}

static char *print_real(LgType type, double value, Figure figure) {
    if (type.id == LG_FLOAT)
        value = (float)value;
    if (value == 0) /* Some engines sort -0 below 0. */
        return g_strdup(figure == LEAST ? "-0.0" : "0.0");
    json_auto_t *real = json_real(value); /* NULL for an infinity. */
    return real ? json_dumps(real, JSON_ENCODE_ANY) : NULL;
}

static char *print_bound(LgType type, const LgBound *bound, Figure figure) {
    switch (type.id) {
    case LG_TEXT:
        return quote(bound->bytes, bound->length);
    case LG_FLOAT:
    case LG_DOUBLE:
        return print_real(type, bound->real, figure);
    case LG_DECIMAL:
        return print_decimal(type, bound);
    case LG_DATE:
        return bound->whole >= FIRST_DAY && bound->whole <= LAST_DAY ? print(type, bound) : NULL;
    case LG_TIMESTAMP:
        return print_timestamp(type, bound->whole, figure);
    case LG_BINARY:
        return NULL;
    default:
        return print(type, bound);
    }
}

/* Both bounds or neither: an engine may take the one for a sign that the other is there. */
static char *print_leaf(const LgParquetLeaf *leaf, const LgLeafSummary *summary, Figure figure) {
    LgLimits limits;
    if (figure == NULLS)
        return g_strdup_printf("%" G_GUINT64_FORMAT, summary->n_nulls);
    if (!lg_bounds_limits(&summary->bounds, leaf, &limits))
        return NULL;
    g_autofree char *least = print_bound(leaf->type, &limits.least, LEAST);
    g_autofree char *greatest = print_bound(leaf->type, &limits.greatest, GREATEST);
    return least && greatest ? g_strdup(figure == LEAST ? least : greatest) : NULL;
}

static size_t count_leaves(LgType type) {
    size_t count = !lg_type_is_nested(type);
    for (size_t i = 0; lg_type_is_nested(type) && i < type.members->count; i++)
        count += count_leaves(type.members->items[i].type);
    return count;
}

static char *print_members(Walk *walk, const LgMember *members, size_t count);

static char *print_field(Walk *walk, LgType type) {
    if (type.id == LG_STRUCT)
        return print_members(walk, type.members->items, type.members->count);
    size_t leaf = walk->leaf;
    walk->leaf += count_leaves(type);
    walk->n_left--;
    return lg_type_is_nested(type)
               ? NULL
               : print_leaf(&walk->summary->leaves[leaf], &walk->summary->summaries[leaf], walk->figure);
}

/* NULL if there is nothing to say of any. */
static char *print_members(Walk *walk, const LgMember *members, size_t count) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count && walk->n_left; i++) {
        g_autofree char *value = print_field(walk, members[i].type);
        g_autofree char *name = quote(members[i].name, strlen(members[i].name));
        if (value)
            g_string_append_printf(text, ",%s:%s", name, value);
    }
    return text->len ? g_strdup_printf("{%s}", text->str + 1) : NULL;
}

char *lg_delta_statistics(const LgSchema *schema, const LgParquetSummary *summary, size_t n_indexed) {
    static const char *const keys[] = {[LEAST] = "minValues", [GREATEST] = "maxValues", [NULLS] = "nullCount"};
    g_autofree LgMember *columns = g_new(LgMember, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        columns[i] = (LgMember){schema->fields[i].name, schema->fields[i].type};

    GString *text = g_string_new(NULL);
    g_string_printf(text, "{\"numRecords\":%" G_GUINT64_FORMAT, summary->n_rows);
    for (Figure figure = LEAST; figure <= NULLS; figure++) {
        g_autofree char *values = print_members(&(Walk){summary, figure, .n_left = n_indexed}, columns, schema->count);
        g_string_append_printf(text, ",\"%s\":%s", keys[figure], values ? values : "{}");
    }
    return g_string_free(g_string_append_c(text, '}'), FALSE);
}
