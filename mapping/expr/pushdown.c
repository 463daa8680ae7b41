#include "mapping/expr/pushdown.h"

#include <math.h>

#include "mapping/expr/kernels.h"
#include "mapping/formats/condition.h"

/* Whether a call is one that a comparison puts in to give numbers or instants a common type. These never fail. */
static bool is_widening(const LgExpr *call) {
    if (call->function != &lg_conversion || call->setting != LG_CLAMPED)
        return false;
    LgType from = call->args[0]->type;
    return lg_type_is_number(from) || (from.id == LG_TIMESTAMP && from.local == call->type.local);
}

static bool may_fail(const LgExpr *expr) {
    static LgKernel *const safe[] = {lg_and, lg_or, lg_not, lg_compare, lg_in, lg_isnull, lg_length, lg_trim};
    if (expr->is_constant || expr->kind == LG_EXPR_FIELD)
        return false;
    bool is_safe = is_widening(expr);
    for (size_t i = 0; i < G_N_ELEMENTS(safe); i++)
        is_safe |= expr->kernel == safe[i];
    for (size_t i = 0; is_safe && i < expr->n_args; i++)
        is_safe = !may_fail(expr->args[i]);
    return !is_safe;
}

/* False unless `expr` is a constant that a field of `type` can hold exactly. */
static bool read_constant(const LgExpr *expr, LgType type, LgScalar *out) {
    if (!expr->is_constant || expr->is_null)
        return false;
    *out = expr->value;
    if (lg_type_is_real(expr->type))
        return lg_type_is_real(type) && !isnan(out->real);
    if (!lg_type_is_exact(type))
        return lg_type_equal(expr->type, type);
    LgColumn column = lg_expr_column(expr);
    LgInt128 value = lg_exact_at(&column, 0);
    if (!lg_exact_shift(&value, type.scale - expr->type.scale, LG_EXACTLY))
        return false;
    lg_exact_set(&(LgColumn){type, LG_CONSTANT, out}, 0, value);
    return lg_range_has(lg_exact_range(type), value);
}

static void add_test(GArray *tests, const LgExpr *field, LgTestKind kind, LgExpr *const *others, size_t count) {
    field = is_widening(field) ? field->args[0] : field;
    if (field->kind != LG_EXPR_FIELD || lg_type_is_nested(field->type))
        return;
    g_autofree LgScalar *constants = g_new(LgScalar, count);
    for (size_t i = 0; i < count; i++)
        if (!read_constant(others[i], field->type, &constants[i]))
            return;
    lg_tests_add(tests, (LgFieldTest){field->field, field->type, kind, count, constants});
}

static void add_comparison(GArray *tests, const LgExpr *call) {
    /* With the field on the left, and on the right. */
    static const LgTestKind kinds[][2] = {
        [LG_EQUAL] = {LG_TEST_IN, LG_TEST_IN},
        [LG_LESS | LG_GREATER] = {LG_TEST_NOT_EQUAL, LG_TEST_NOT_EQUAL},
        [LG_LESS] = {LG_TEST_LESS, LG_TEST_GREATER},
        [LG_GREATER] = {LG_TEST_GREATER, LG_TEST_LESS},
        [LG_LESS | LG_EQUAL] = {LG_TEST_AT_MOST, LG_TEST_AT_LEAST},
        [LG_GREATER | LG_EQUAL] = {LG_TEST_AT_LEAST, LG_TEST_AT_MOST},
    };
    size_t side = call->args[0]->is_constant;
    add_test(tests, call->args[side], kinds[call->setting][side], &call->args[1 - side], 1);
}

/* False once it has come to a term that may fail. */
static bool add_terms(GArray *tests, const LgExpr *term) {
    if (term->kernel == lg_and) {
        for (size_t i = 0; i < term->n_args; i++)
            if (!add_terms(tests, term->args[i]))
                return false;
    } else if (may_fail(term)) {
        return false;
    } else if (term->kernel == lg_compare) {
        add_comparison(tests, term);
    } else if (term->kernel == lg_in) {
        add_test(tests, term->args[0], LG_TEST_IN, term->args + 1, term->n_args - 1);
    } else if (term->kernel == lg_isnull) {
        add_test(tests, term->args[0], LG_TEST_IS_NULL, NULL, 0);
    } else if (term->kernel == lg_not && term->args[0]->kernel == lg_isnull) {
        add_test(tests, term->args[0]->args[0], LG_TEST_IS_NOT_NULL, NULL, 0);
    }
    return true;
}

void lg_pushdown(const LgExpr *condition, GArray *tests) {
    guint n_later = tests->len;
    if (add_terms(tests, condition))
        return;
    /* A row that a later step would drop still reaches the term that may fail; so does one whose test gives NULL. */
    if (n_later)
        g_array_remove_range(tests, 0, n_later);
    for (guint i = 0; i < tests->len; i++) {
        LgFieldTest *test = &g_array_index(tests, LgFieldTest, i);
        test->or_null = test->n_constants > 0;
    }
}
