#include "mapping/formats/condition.h"

#include <math.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int lg_scalar_compare(LgType type, const LgScalar *a, const LgScalar *b) {
    switch (lg_type_storage(type)) {
    case LG_STORAGE_INT128:
        return ORDER(a->wide, b->wide);
    case LG_STORAGE_DOUBLE:
        return ORDER(a->real, b->real);
    case LG_STORAGE_VIEW: {
        size_t shared = MIN(a->view.length, b->view.length);
        int order = shared ? memcmp(a->view.data, b->view.data, shared) : 0;
        return order ? order : ORDER(a->view.length, b->view.length);
    }
    default:
        return ORDER(a->whole, b->whole);
    }
}

static bool may_pass_against(const LgFieldTest *test, const LgScalar *constant, const LgStatistics *block) {
    bool is_real = lg_type_storage(test->type) == LG_STORAGE_DOUBLE;
    if (is_real && ((block->has_min && isnan(block->min.real)) || (block->has_max && isnan(block->max.real))))
        return true;
    int low = block->has_min ? lg_scalar_compare(test->type, &block->min, constant) : -1;
    int high = block->has_max ? lg_scalar_compare(test->type, &block->max, constant) : 1;

    /* Any block of reals may hold a NaN that its bounds leave out. */
    switch (test->kind) {
    case LG_TEST_IN:
        return low <= 0 && high >= 0;
    case LG_TEST_LESS:
        return low < 0;
    case LG_TEST_AT_MOST:
        return low <= 0;
    case LG_TEST_GREATER:
        return is_real || high > 0;
    case LG_TEST_AT_LEAST:
        return is_real || high >= 0;
    default:
        return is_real || low != 0 || high != 0;
    }
}

bool lg_test_may_pass(const LgFieldTest *test, const LgStatistics *block) {
    if ((test->kind == LG_TEST_IS_NULL || test->or_null) && (!block->has_counts || block->n_nulls > 0))
        return true;
    if (block->has_counts && block->n_nulls == block->n_rows)
        return false;
    for (size_t i = 0; i < test->n_constants; i++)
        if (may_pass_against(test, &test->constants[i], block))
            return true;
    return test->kind == LG_TEST_IS_NOT_NULL;
}

static void test_clear(gpointer test) {
    g_free((gpointer)((LgFieldTest *)test)->constants);
}

GArray *lg_tests_new(void) {
    GArray *tests = g_array_new(FALSE, FALSE, sizeof(LgFieldTest));
    g_array_set_clear_func(tests, test_clear);
    return tests;
}

void lg_tests_add(GArray *tests, LgFieldTest test) {
    bool has_bytes = lg_type_storage(test.type) == LG_STORAGE_VIEW;
    size_t size = test.n_constants * sizeof(LgScalar);
    for (size_t i = 0; has_bytes && i < test.n_constants; i++)
        size += test.constants[i].view.length;
    LgScalar *copies = g_malloc(size + 1);
    char *bytes = (char *)(copies + test.n_constants);
    for (size_t i = 0; i < test.n_constants; i++) {
        copies[i] = test.constants[i];
        if (has_bytes) {
            copies[i].view.data = bytes;
            bytes = mempcpy(bytes, test.constants[i].view.data, copies[i].view.length);
        }
    }
    test.constants = copies;
    g_array_append_val(tests, test);
}

static bool same_test(const LgFieldTest *a, const LgFieldTest *b) {
    bool same =
        a->field == b->field && a->kind == b->kind && a->or_null == b->or_null && a->n_constants == b->n_constants;
    for (size_t i = 0; same && i < a->n_constants; i++)
        same = lg_scalar_compare(a->type, &a->constants[i], &b->constants[i]) == 0;
    return same;
}

void lg_tests_keep_shared(GArray *tests, const GArray *others) {
    for (guint i = tests->len; i-- > 0;) {
        bool is_shared = false;
        for (guint j = 0; !is_shared && j < others->len; j++)
            is_shared = same_test(&g_array_index(tests, LgFieldTest, i), &g_array_index(others, LgFieldTest, j));
        if (!is_shared)
            g_array_remove_index_fast(tests, i);
    }
}
