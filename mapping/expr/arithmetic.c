/* Sums, differences and products. A first loop computes every row and only notes whether any went wrong, so that it
 * can be vectorised; a second then finds the selected rows that did. */
#include <math.h>

#include "mapping/expr/kernels.h"

static inline bool narrow_overflows(LgOperation operation, int64_t a, int64_t b, int64_t *result) {
    if (operation == LG_MULTIPLY)
        return __builtin_mul_overflow(a, b, result);
    /* By hand, since the builtins are not vectorised. */
    *result = (int64_t)(operation == LG_ADD ? (uint64_t)a + b : (uint64_t)a - b);
    return (uint64_t)((a ^ *result) & (operation == LG_ADD ? b ^ *result : a ^ b)) >> 63;
}

static inline void compute_narrow_as(LgCall *call, LgOperation operation) {
    const int64_t *left = lg_call_flat(call, 0), *right = lg_call_flat(call, 1);
    int64_t *restrict out = call->out.values;
    uint64_t trouble = 0;
    for (size_t row = 0, n_rows = call->n_rows; row < n_rows; row++)
        trouble |= narrow_overflows(operation, left[row], right[row], &out[row]);
    if (trouble)
        LG_EACH_ROW (row, call->rows)
            if (narrow_overflows(operation, left[row], right[row], &out[row]))
                lg_call_overflow(call, row);
}

static void compute_narrow(LgCall *call) {
    if (call->expr->setting == LG_ADD)
        compute_narrow_as(call, LG_ADD);
    else if (call->expr->setting == LG_SUBTRACT)
        compute_narrow_as(call, LG_SUBTRACT);
    else
        compute_narrow_as(call, LG_MULTIPLY);
}

static void compute_real(LgCall *call) {
    const double *left = lg_call_flat(call, 0), *right = lg_call_flat(call, 1);
    double *restrict out = call->out.values;
    LgOperation operation = call->expr->setting;
    double trouble = 0;
    for (size_t row = 0, n_rows = call->n_rows; row < n_rows; row++) {
        out[row] = operation == LG_ADD        ? left[row] + right[row]
                   : operation == LG_SUBTRACT ? left[row] - right[row]
                                              : left[row] * right[row];
        trouble = fabs(out[row]) == INFINITY ? 1 : trouble;
    }
    if (trouble)
        LG_EACH_ROW (row, call->rows)
            if (isinf(out[row]) && isfinite(left[row]) && isfinite(right[row]))
                lg_call_overflow(call, row);
}

/* The square of the largest int64 has 38 digits, so this cannot overflow. */
static void multiply_narrow_to_wide(LgCall *call) {
    const int64_t *left = lg_call_flat(call, 0), *right = lg_call_flat(call, 1);
    LgInt128 *restrict out = call->out.values;
    for (size_t row = 0, n_rows = call->n_rows; row < n_rows; row++)
        out[row] = (LgInt128)left[row] * right[row];
}

static void compute_wide(LgCall *call) {
    const LgColumn left = call->args[0], right = call->args[1];
    LgOperation operation = call->expr->setting;
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        LgInt128 a = lg_exact_at(&left, row), b = lg_exact_at(&right, row), result;
        bool overflows = operation == LG_MULTIPLY ? __builtin_mul_overflow(a, b, &result)
                                                  : __builtin_add_overflow(a, operation == LG_ADD ? b : -b, &result);
        lg_call_set_exact(call, row, range, overflows ? range.most + 1 : result);
    }
}

static bool is_narrow(LgType type) {
    return lg_type_storage(type) == LG_STORAGE_INT64;
}

static bool has_decimal_result(const LgExpr *call) {
    LgType left = call->args[0]->type, right = call->args[1]->type;
    return (left.id == LG_DECIMAL || right.id == LG_DECIMAL) && lg_type_is_exact(left) && lg_type_is_exact(right);
}

static gboolean bind_without_decimals(LgChecker *checker, LgExpr *call) {
    bool is_real = lg_type_is_real(call->args[0]->type) || lg_type_is_real(call->args[1]->type);
    call->type = (LgType){is_real ? LG_DOUBLE : LG_INT64};
    call->kernel = is_real ? compute_real : compute_narrow;
    return lg_check_convert(checker, &call->args[0], call->type, LG_ROUNDED) &&
           lg_check_convert(checker, &call->args[1], call->type, LG_ROUNDED);
}

gboolean lg_bind_sum(LgChecker *checker, LgExpr *call) {
    if (!has_decimal_result(call))
        return bind_without_decimals(checker, call);

    unsigned scale = MAX(call->args[0]->type.scale, call->args[1]->type.scale);
    call->type = lg_decimal_type(MAX(lg_whole_digits(call->args[0]), lg_whole_digits(call->args[1])) + 1, scale);
    call->kernel = is_narrow(call->type) ? compute_narrow : compute_wide;
    for (size_t i = 0; i < 2; i++)
        if (!lg_check_convert(checker, &call->args[i], lg_decimal_type(lg_whole_digits(call->args[i]), scale),
                              LG_EXACTLY))
            return FALSE;
    return TRUE;
}

gboolean lg_bind_product(LgChecker *checker, LgExpr *call) {
    if (!has_decimal_result(call))
        return bind_without_decimals(checker, call);

    const LgExpr *left = call->args[0], *right = call->args[1];
    unsigned scale = left->type.scale + right->type.scale;
    if (scale > LG_MAX_PRECISION)
        return lg_check_fail(
            checker, call, LG_ERROR_TYPE,
            "this product would have %u decimal places, and %d is the most; use ROUND or TO_FLOAT on a factor", scale,
            LG_MAX_PRECISION);
    call->type = lg_decimal_type(lg_whole_digits(left) + lg_whole_digits(right), scale);
    if (!is_narrow(left->type) || !is_narrow(right->type))
        call->kernel = compute_wide;
    else
        call->kernel = is_narrow(call->type) ? compute_narrow : multiply_narrow_to_wide;
    return TRUE;
}
