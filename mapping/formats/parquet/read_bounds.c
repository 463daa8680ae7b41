#include "mapping/formats/parquet/read_bounds.h"

#include <math.h>

#include "mapping/formats/condition.h"
#include "mapping/formats/parquet/read_values.h"

enum { ORDER_OF_TYPE = 1, ORDER_IEEE = 2 };

static bool is_trusted(const LgFooter *footer, size_t index, bool obsolete) {
    const LgStoredLeaf *leaf = lg_footer_leaf(footer, index);
    if (leaf->unordered || leaf->stored_as == LG_STORED_UUID ||
        (leaf->stored_as == LG_STORED_DECIMAL && footer->misorders_decimals))
        return false;
    if (obsolete)
        return leaf->physical < LG_PARQUET_BYTE_ARRAY && leaf->stored_as != LG_STORED_UNSIGNED;
    int order = index < footer->orders->len ? footer->orders->data[index] : 0;
    return order == ORDER_OF_TYPE || (order == ORDER_IEEE && lg_type_storage(leaf->type) == LG_STORAGE_DOUBLE);
}

static bool read_bound(const LgStoredLeaf *leaf, LgCursor bound, LgScalar *out) {
    if (!bound.at)
        return false;
    LgView view = {(const char *)bound.at, bound.left};
    if (leaf->stored_as == LG_STORED_BYTES) { /* It may have been shortened, even inside a character. */
        out->view = view;
        return true;
    }
    if (leaf->physical == LG_PARQUET_BOOLEAN) {
        out->whole = lg_cursor_byte(&bound) & 1;
        return !bound.failed;
    }
    const void *stored = leaf->physical >= LG_PARQUET_BYTE_ARRAY ? (const void *)&view : bound.at;
    return (leaf->width ? bound.left == leaf->width : bound.left > 0) &&
           lg_values_convert(leaf, stored, 1, out, NULL, NULL) &&
           !(lg_type_storage(leaf->type) == LG_STORAGE_DOUBLE && isnan(out->real));
}

static LgStatistics statistics_of(const LgFooter *footer, const LgStoredGroup *group, size_t index) {
    const LgStoredLeaf *leaf = lg_footer_leaf(footer, index);
    LgStoredStatistics stored = lg_footer_statistics(lg_footer_chunk(footer, group, index));
    LgStatistics known = {.has_counts = (uint64_t)stored.n_nulls <= group->n_rows,
                          .n_rows = group->n_rows,
                          .n_nulls = MAX(stored.n_nulls, 0)};
    /* Both or neither: a writer that let NaN into one bound has compared with it for the other. */
    known.has_min = known.has_max = is_trusted(footer, index, stored.obsolete) &&
                                    read_bound(leaf, stored.least, &known.min) &&
                                    read_bound(leaf, stored.most, &known.max);
    return known;
}

bool lg_group_may_pass(const LgFooter *footer, const LgStoredGroup *group, const GArray *tests) {
    for (guint i = 0; tests && i < tests->len; i++) {
        const LgFieldTest *test = &g_array_index(tests, LgFieldTest, i);
        LgStatistics known = statistics_of(footer, group, footer->schema.root.members[test->field].first_leaf);
        if (!lg_test_may_pass(test, &known))
            return false;
    }
    return true;
}
