/* Quotients and remainders. */
#include <math.h>

#include "mapping/expr/kernels.h"
#include "mapping/text/parse.h"

#define MOST_RECIPROCAL_PLACES 9

static void fail_zero(LgCall *call, size_t row) {
    lg_call_fail(call, row, "division by zero");
}

static void divide_real(LgCall *call) {
    const LgColumn left = call->args[0], right = call->args[1];
    double *out = call->out.values;
    LG_EACH_ROW (row, call->rows) {
        double a = lg_real_at(&left, row), b = lg_real_at(&right, row);
        if (b == 0)
            fail_zero(call, row);
        else if (isinf(out[row] = a / b) && isfinite(a))
            lg_call_overflow(call, row);
    }
}

static inline double to_double(LgInt128 value) {
    return value == (int64_t)value ? (double)(int64_t)value : (double)value;
}

/* Divides whole numbers of one unit, so that only the result is rounded: 0.3 / 0.1 is 3. */
static void divide_exact_to_real(LgCall *call) {
    const LgColumn left = call->args[0], right = call->args[1];
    int shift = right.type.scale - left.type.scale;
    double left_unit = to_double(lg_power_of_ten(MAX(shift, 0))),
           right_unit = to_double(lg_power_of_ten(MAX(-shift, 0)));
    double *out = call->out.values;
    LG_EACH_ROW (row, call->rows) {
        double divisor = to_double(lg_exact_at(&right, row)) * right_unit;
        if (divisor == 0)
            fail_zero(call, row);
        else
            out[row] = to_double(lg_exact_at(&left, row)) * left_unit / divisor + 0.0; /* No -0. */
    }
}

/* a * 10^digits / b, truncated, for numbers whose product would not fit. Past 38 digits it only stays too large. */
static LgUint128 long_division(LgUint128 a, LgUint128 b, int digits) {
    LgUint128 quotient = a / b, rest = a % b, limit = lg_power_of_ten(LG_MAX_PRECISION);
    for (; digits > 0; digits--) {
        if (quotient >= limit / 10)
            return limit;
        LgUint128 tenfold = 0; /* Modulo b, by adding: rest * 10 could wrap. */
        quotient *= 10;
        for (int i = 0; i < 10; i++) {
            if ((tenfold += rest) >= b) {
                tenfold -= b;
                quotient++;
            }
        }
        rest = tenfold;
    }
    return quotient;
}

static void divide_exact(LgCall *call) {
    const LgColumn left = call->args[0], right = call->args[1];
    int digits = call->out.type.scale + right.type.scale - left.type.scale;
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        LgInt128 a = lg_exact_at(&left, row), b = lg_exact_at(&right, row), shifted = a;
        if (b == 0) {
            fail_zero(call, row);
        } else if (lg_exact_shift(&shifted, digits, LG_TRUNCATED)) {
            lg_call_set_exact(call, row, range, shifted / b);
        } else {
            LgInt128 size = (LgInt128)long_division(ABS(a), ABS(b), digits);
            lg_call_set_exact(call, row, range, (a < 0) == (b < 0) ? size : -size);
        }
    }
}

static void multiply_by_reciprocal(LgCall *call) {
    const LgColumn left = call->args[0];
    LgInt128 reciprocal = call->expr->setting, result;
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        bool overflows = __builtin_mul_overflow(lg_exact_at(&left, row), reciprocal, &result);
        lg_call_set_exact(call, row, range, overflows ? range.most + 1 : result);
    }
}

/* Dividing by the likes of 2 or 100 is exact. Not so by a parameter, or the type would change from run to run. */
static bool bind_reciprocal(LgExpr *call) {
    const LgExpr *left = call->args[0], *right = call->args[1];
    LgColumn constant = lg_expr_column(right);
    LgInt128 divisor = right->is_constant && !lg_expr_has_parameter(right) ? lg_exact_at(&constant, 0) : 0;
    for (unsigned places = 0; divisor && places <= MOST_RECIPROCAL_PLACES; places++) {
        if (places + right->type.scale > LG_MAX_NARROW_PRECISION || places + left->type.scale > LG_MAX_PRECISION)
            return false;
        LgInt128 one = lg_power_of_ten(places + right->type.scale);
        if (one % divisor == 0) {
            call->type = lg_decimal_type(lg_whole_digits(left) + right->type.scale, left->type.scale + places);
            call->setting = (int64_t)(one / divisor);
            call->kernel = multiply_by_reciprocal;
            return true;
        }
    }
    return false;
}

gboolean lg_bind_quotient(LgChecker *checker, LgExpr *call) {
    call->type = (LgType){LG_DOUBLE};
    if (lg_type_is_exact(call->args[0]->type) && lg_type_is_exact(call->args[1]->type)) {
        if (!bind_reciprocal(call))
            call->kernel = divide_exact_to_real;
        return TRUE;
    }
    call->kernel = divide_real;
    return lg_check_convert(checker, &call->args[0], call->type, LG_ROUNDED) &&
           lg_check_convert(checker, &call->args[1], call->type, LG_ROUNDED);
}

void lg_divide_exactly(LgChecker *checker, LgExpr *expr, int64_t places) {
    if (expr->kernel != divide_exact_to_real || places >= LG_MAX_PRECISION)
        return;
    /* One more digit, truncated, is all that it takes to round halves away from zero. */
    expr->type = lg_decimal_type(lg_whole_digits(expr->args[0]) + expr->args[1]->type.scale, MAX(places, 0) + 1);
    expr->kernel = divide_exact;
    lg_check_fold(checker, expr);
}

static void remainder_real(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        double divisor = lg_real_at(&call->args[1], row);
        if (divisor == 0)
            fail_zero(call, row);
        else if (isinf(lg_real_at(&call->args[0], row)))
            lg_call_fail(call, row, "the result is not defined");
        else
            ((double *)call->out.values)[row] = fmod(lg_real_at(&call->args[0], row), divisor);
    }
}

static void remainder_exact(LgCall *call) {
    const LgColumn left = call->args[0], right = call->args[1];
    LG_EACH_ROW (row, call->rows) {
        LgInt128 a = lg_exact_at(&left, row), b = lg_exact_at(&right, row);
        if (b == 0)
            fail_zero(call, row);
        else
            lg_exact_set(&call->out, row, (LgUint128)(a | b) >> 64 ? a % b : (LgInt128)((uint64_t)a % (uint64_t)b));
    }
}

gboolean lg_bind_remainder(LgChecker *checker, LgExpr *call) {
    if (!lg_check_unify_pair(checker, call, LG_ROUNDED))
        return FALSE;
    LgType type = call->args[0]->type;
    call->type = type.id == LG_DECIMAL ? type : (LgType){lg_type_is_real(type) ? LG_DOUBLE : LG_INT64};
    call->kernel = lg_type_is_real(type) ? remainder_real : remainder_exact;
    return TRUE;
}
