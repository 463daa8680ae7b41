/* Functions of one number. */
#include <math.h>

#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"
#include "mapping/text/parse.h"

#define DEFAULT_SCALE 10 /* Of TO_DECIMAL, where neither the call nor the type of its argument gives one. */

static void change_sign(LgCall *call, bool only_negative) {
    const LgColumn from = call->args[0];
    if (lg_type_is_real(from.type)) {
        LG_EACH_ROW (row, call->rows)
            ((double *)call->out.values)[row] =
                only_negative ? fabs(lg_real_at(&from, row)) : 0 - lg_real_at(&from, row);
        return;
    }
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        LgInt128 value = lg_exact_at(&from, row);
        lg_call_set_exact(call, row, range, only_negative && value > 0 ? value : -value);
    }
}

void lg_negate(LgCall *call) {
    change_sign(call, false);
}

void lg_abs(LgCall *call) {
    change_sign(call, true);
}

gboolean lg_bind_signed(LgChecker *checker, LgExpr *call) {
    LgType type = call->args[0]->type;
    call->type = type.id == LG_DECIMAL || lg_type_is_real(type) ? type : (LgType){LG_INT64};
    return TRUE;
}

void lg_sign(LgCall *call) {
    const LgColumn from = call->args[0];
    int64_t *out = call->out.values;
    if (lg_type_is_real(from.type))
        LG_EACH_ROW (row, call->rows)
            out[row] = !(lg_real_at(&from, row) <= 0) - (lg_real_at(&from, row) < 0);
    else
        LG_EACH_ROW (row, call->rows)
            out[row] = (lg_exact_at(&from, row) > 0) - (lg_exact_at(&from, row) < 0);
}

static int places_at(const LgCall *call, size_t row) {
    int64_t places = call->expr->n_args > 1 ? lg_int_at(&call->args[1], row) : 0;
    return CLAMP(places, -DBL_MAX_10_EXP, DBL_MAX_10_EXP);
}

static void round_exact(LgCall *call) {
    const LgColumn from = call->args[0];
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        int places = MIN(places_at(call, row), from.type.scale);
        LgInt128 value = lg_exact_at(&from, row);
        lg_exact_shift(&value, places - from.type.scale, call->expr->setting);
        bool fits = lg_exact_shift(&value, call->out.type.scale - places, LG_EXACTLY);
        lg_call_set_exact(call, row, range, fits ? value : range.most + 1);
    }
}

/* The nearest value of `type` to `count` times 10^-places, where `unit` is 10^|places|. */
static double in_units(LgType type, double count, int places, double unit) {
    double value = places < 0 ? count * unit : count / unit;
    return type.id == LG_FLOAT ? (float)value : value;
}

/* Goes by the digits that the number prints as: 1.005 is stored a little low, yet rounds to 1.01. */
static void round_real(LgCall *call) {
    LgType type = call->out.type;
    double *out = call->out.values, unit = 1;
    int places = 0;
    LG_EACH_ROW (row, call->rows) {
        if (places != places_at(call, row)) {
            places = places_at(call, row);
            unit = pow(10, ABS(places));
        }
        double value = out[row] = lg_real_at(&call->args[0], row), size = fabs(value);
        double count = places < 0 ? size / unit : size * unit;
        if (!(count < 0x1p52))
            continue; /* It has no digits that small. */
        count = (double)(int64_t)count;
        if (in_units(type, count, places, unit) == size)
            continue;
        if (call->expr->setting == LG_ROUNDED)
            count += size >= in_units(type, count + 0.5, places, unit);
        else
            count += (size >= in_units(type, count + 1, places, unit)) - (size < in_units(type, count, places, unit));
        if (isinf(out[row] = copysign(in_units(type, count, places, unit), value) + 0.0))
            lg_call_overflow(call, row);
    }
}

gboolean lg_bind_round(LgChecker *checker, LgExpr *call) {
    if (lg_type_is_moment(call->args[0]->type))
        return lg_bind_round_date(checker, call);
    if (!lg_check_as(checker, &call->args[0], 'n') || (call->n_args > 1 && !lg_check_as(checker, &call->args[1], 'i')))
        return FALSE;

    LgExpr *number = call->args[0];
    int64_t places = call->n_args == 1 ? 0 : call->args[1]->is_constant ? call->args[1]->value.whole : INT64_MAX;
    lg_divide_exactly(checker, number, places);
    call->kernel = lg_type_is_real(number->type) ? round_real : round_exact;
    if (number->type.id != LG_DECIMAL)
        return lg_bind_signed(checker, call);
    call->type =
        lg_decimal_type(lg_whole_digits(number) + (call->setting == LG_ROUNDED), CLAMP(places, 0, number->type.scale));
    return TRUE;
}

/* What IS_NUMBER looks for, in the order of `number_kinds`. */
typedef enum { REAL, DECIMAL, INTEGER } NumberKind;
static const char *const number_kinds[] = {"real", "decimal", "integer"};

static bool is_written_as(LgView number, NumberKind kind) {
    for (size_t i = 0; kind != REAL && i < number.length; i++)
        if (g_ascii_isalpha(number.data[i]) || (kind == INTEGER && number.data[i] == '.'))
            return false;
    return true;
}

void lg_is_number(LgCall *call) {
    const LgColumn from = call->args[0];
    if (from.type.id != LG_TEXT) {
        LG_EACH_ROW (row, call->rows)
            lg_rows_add_if(&call->truth.yes, row, !lg_type_is_real(from.type) || isfinite(lg_real_at(&from, row)));
        return;
    }
    LG_EACH_ROW (row, call->rows) {
        LgView text = lg_view_strip(lg_view_at(&from, row));
        LgInt128 value;
        lg_rows_add_if(&call->truth.yes, row,
                       lg_parse_decimal(text.data, text.length, LG_MAX_PRECISION, 0, &value) != LG_PARSED_NOTHING &&
                           is_written_as(text, call->expr->setting));
    }
}

gboolean lg_bind_is_number(LgChecker *checker, LgExpr *call) {
    if (call->n_args == 1)
        return lg_type_is_number(call->args[0]->type) || lg_check_as(checker, &call->args[0], 't');
    if (!lg_check_constant(checker, call->args[1], "the kind"))
        return FALSE;
    for (size_t kind = 0; kind < G_N_ELEMENTS(number_kinds); kind++) {
        if (g_ascii_strcasecmp(call->args[1]->bytes, number_kinds[kind]) == 0) {
            call->setting = (int64_t)kind;
            return lg_check_as(checker, &call->args[0], 't');
        }
    }
    return lg_check_fail(checker, call->args[1], LG_ERROR_USAGE, "the kind must be 'integer', 'decimal' or 'real'");
}

gboolean lg_bind_to_integer(LgChecker *checker, LgExpr *call) {
    call->setting = LG_ROUNDED;
    if (call->n_args > 1) {
        if (!lg_check_constant(checker, call->args[1], "the flag") ||
            !lg_check_convert(checker, &call->args[1], (LgType){LG_DOUBLE}, LG_ROUNDED))
            return FALSE;
        call->setting = call->args[1]->value.real != 0 ? LG_TRUNCATED : LG_ROUNDED;
    }
    lg_divide_exactly(checker, call->args[0], 0);
    return lg_bind_conversion(checker, call);
}

/* The scale at which a value, if it is exact or constant text, loses nothing. */
static unsigned natural_scale(const LgExpr *value) {
    if (lg_type_is_exact(value->type))
        return value->type.scale;
    if (!value->is_constant || value->type.id != LG_TEXT)
        return DEFAULT_SCALE;
    LgView text = lg_view_strip(value->value.view);
    LgExpr number = {0};
    bool is_exact = lg_expr_set_number(&number, text.data, text.length) && lg_type_is_exact(number.type);
    return is_exact ? number.type.scale : DEFAULT_SCALE;
}

gboolean lg_bind_to_decimal(LgChecker *checker, LgExpr *call) {
    LgExpr *value = call->args[0];
    int64_t scale = natural_scale(value);
    call->setting = LG_EXACTLY;
    if (call->n_args > 1) {
        if (!lg_check_constant(checker, call->args[1], "the scale"))
            return FALSE;
        scale = call->args[1]->value.whole;
        if (scale < 0 || scale > LG_MAX_PRECISION)
            return lg_check_fail(checker, call->args[1], LG_ERROR_USAGE, "the scale must be from 0 to %d",
                                 LG_MAX_PRECISION);
        call->setting = LG_ROUNDED;
        lg_divide_exactly(checker, value, scale);
    }
    bool is_exact = lg_type_is_exact(value->type);
    call->type =
        lg_decimal_type(is_exact ? lg_whole_digits(value) + (scale < value->type.scale) : LG_MAX_PRECISION, scale);
    return lg_bind_conversion(checker, call);
}
