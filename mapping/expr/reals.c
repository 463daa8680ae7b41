/* Powers, logarithms and trigonometry, in doubles; and CEIL and FLOOR. */
#include <math.h>

#include "mapping/expr/kernels.h"
#include "mapping/text/parse.h"

/* NaN where there is no answer, also at the poles, so that infinity means only overflow. */
static double compute(LgRealFunction function, double a, double b) {
    switch (function) {
    case LG_POWER:
        return a == 0 && b < 0 ? NAN : pow(a, b);
    case LG_SQRT:
        return sqrt(a);
    case LG_EXP:
        return exp(a);
    case LG_LN:
        return a > 0 ? log(a) : NAN;
    case LG_LOG: /* The extra digits make LOG(10, 1000) exactly 3. */
        return a > 0 && a != 1 && b > 0 ? (double)(logl(b) / logl(a)) : NAN;
    case LG_SIN:
        return sin(a);
    case LG_COS:
        return cos(a);
    default:
        return tan(a);
    }
}

void lg_real_function(LgCall *call) {
    const LgColumn *first = &call->args[0], *last = &call->args[call->expr->n_args - 1];
    LG_EACH_ROW (row, call->rows) {
        double result = compute(call->expr->setting, lg_real_at(first, row), lg_real_at(last, row));
        if (isnan(result))
            lg_call_fail(call, row, "the result is not defined");
        else if (isinf(result))
            lg_call_overflow(call, row);
        else
            ((double *)call->out.values)[row] = result + 0.0; /* No -0. */
    }
}

void lg_whole_beside(LgCall *call) {
    const LgColumn from = call->args[0];
    bool is_up = call->expr->setting == LG_CEIL;
    if (lg_type_is_real(from.type)) {
        LG_EACH_ROW (row, call->rows)
            ((double *)call->out.values)[row] = (is_up ? ceil : floor)(lg_real_at(&from, row)) + 0.0;
        return;
    }
    LgInt128 unit = lg_power_of_ten(from.type.scale);
    LG_EACH_ROW (row, call->rows) {
        LgInt128 value = lg_exact_at(&from, row), whole = value;
        lg_exact_shift(&whole, -from.type.scale, LG_TRUNCATED);
        lg_exact_set(&call->out, row, is_up ? whole + (whole * unit < value) : whole - (whole * unit > value));
    }
}

gboolean lg_bind_whole_beside(LgChecker *checker, LgExpr *call) {
    const LgExpr *number = call->args[0];
    if (number->type.id != LG_DECIMAL)
        return lg_bind_signed(checker, call);
    call->type = lg_decimal_type(lg_whole_digits(number) + 1, 0);
    return TRUE;
}
