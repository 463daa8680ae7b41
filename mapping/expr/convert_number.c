/* Conversions to numbers. A double stands for the digits that it prints as, so 0.1 is a tenth. */
#include <math.h>

#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"
#include "mapping/text/parse.h"
#include "mapping/text/parse_real.h"
#include "mapping/text/print.h"

#define MOST_EXACT_POWER_OF_TEN 22 /* In a double. */

static void fail_inexact(LgCall *call, size_t row) {
    lg_call_fail(call, row, "more digits than %s holds (%s)", lg_type_name(call->out.type).text,
                 lg_type_is_real(call->out.type) ? "TO_FLOAT rounds" : "TO_DECIMAL with a scale rounds");
}

static void widen(LgCall *call, int64_t factor) {
    const int64_t *from = lg_call_flat(call, 0);
    size_t n_rows = call->n_rows;
    if (lg_type_storage(call->out.type) == LG_STORAGE_INT128)
        for (size_t row = 0; row < n_rows; row++)
            ((LgInt128 *)call->out.values)[row] = (LgInt128)from[row] * factor;
    else
        for (size_t row = 0; row < n_rows; row++)
            ((uint64_t *)call->out.values)[row] = (uint64_t)from[row] * factor;
}

void lg_exact_to_exact(LgCall *call) {
    const LgColumn from = call->args[0];
    LgRounding rounding = call->expr->setting;
    LgRange range = lg_exact_range(call->out.type);
    int digits = call->out.type.scale - from.type.scale;
    if (lg_type_storage(from.type) == LG_STORAGE_INT64 && digits >= 0 && digits <= LG_MAX_NARROW_PRECISION &&
        lg_exact_range(from.type).most * lg_power_of_ten(digits) < range.most) {
        widen(call, (int64_t)lg_power_of_ten(digits));
        return;
    }
    LG_EACH_ROW (row, call->rows) {
        LgInt128 value = lg_exact_at(&from, row), beyond = value < 0 ? range.least - 1 : range.most + 1;
        bool shifted = lg_exact_shift(&value, digits, rounding);
        if (shifted && lg_range_has(range, value))
            lg_exact_set(&call->out, row, value);
        else if (rounding == LG_CLAMPED)
            lg_exact_set(&call->out, row, beyond);
        else if (!shifted && digits < 0)
            fail_inexact(call, row);
        else
            lg_call_overflow(call, row);
    }
}

/* A copy of a number with zeros for its digits past `scale` places, which leaves nothing to round. */
static LgView truncate_text(LgContext *context, LgView text, unsigned scale) {
    char *copy = memcpy(lg_arena_take(&context->arena, text.length + 1), text.data, text.length);
    copy[text.length] = '\0';
    size_t end = strcspn(copy, "eE"), point = strcspn(copy, ".eE");
    int64_t exponent = copy[end] ? g_ascii_strtoll(copy + end + 1, NULL, 10) : 0;
    for (size_t i = 0; i < end; i++) {
        int64_t place = (int64_t)i - (int64_t)point + (i < point);
        if (g_ascii_isdigit(copy[i]) && place - (int64_t)scale > exponent)
            copy[i] = '0';
    }
    return (LgView){copy, text.length};
}

static void read_exact(LgCall *call, size_t row, LgRange range, LgView text) {
    unsigned scale = call->out.type.scale;
    LgInt128 value = 0;
    LgParsed parsed = lg_parse_decimal(text.data, text.length, LG_MAX_PRECISION, scale, &value);
    if (parsed == LG_PARSED_ROUNDED && call->expr->setting == LG_TRUNCATED) {
        text = truncate_text(call->context, text, scale);
        parsed = lg_parse_decimal(text.data, text.length, LG_MAX_PRECISION, scale, &value);
    }
    if (parsed == LG_PARSED_NOTHING)
        lg_call_fail(call, row, "not a number");
    else if (parsed == LG_PARSED_ROUNDED && call->expr->setting == LG_EXACTLY)
        fail_inexact(call, row);
    else
        lg_call_set_exact(call, row, range, parsed == LG_PARSED_TOO_LARGE ? range.most + 1 : value);
}

void lg_text_to_exact(LgCall *call) {
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows)
        read_exact(call, row, range, lg_view_strip(lg_view_at(&call->args[0], row)));
}

void lg_real_to_exact(LgCall *call) {
    const LgColumn from = call->args[0];
    LgRounding rounding = call->expr->setting;
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        double value = lg_real_at(&from, row);
        char text[LG_PRINT_MAX];
        if (call->out.type.scale || !(fabs(value) <= 0x1p63)) {
            read_exact(call, row, range, (LgView){text, lg_print_value(from.type, &value, text)});
            continue;
        }
        double whole = rounding == LG_TRUNCATED ? trunc(value) : round(value);
        if (whole != value && rounding == LG_EXACTLY)
            fail_inexact(call, row);
        else
            lg_call_set_exact(call, row, range, (LgInt128)whole);
    }
}

/* By its first 63 bits. False if the others could change how it rounds. */
static bool scale_by_top_bits(LgInt128 exact, int scale, double *out) {
    LgUint128 size = ABS(exact);
    int n_dropped = size >> 63 ? 64 - __builtin_clzll((uint64_t)(size >> 63)) : 0;
    uint64_t top = (uint64_t)(size >> n_dropped);
    double above;
    if (!lg_scale_to_double(exact < 0, top, -scale, out))
        return false;
    if (!n_dropped)
        return true;
    if (!lg_scale_to_double(exact < 0, top + 1, -scale, &above) || above != *out)
        return false;
    *out *= 2 * (double)(UINT64_C(1) << (n_dropped - 1));
    return true;
}

static double nearest_real(const LgColumn *from, size_t row, double unit) {
    if (lg_type_is_real(from->type))
        return lg_real_at(from, row);
    LgInt128 exact = lg_exact_at(from, row);
    if (from->type.precision <= LG_MAX_NARROW_PRECISION && ABS(exact) <= INT64_C(1) << DBL_MANT_DIG &&
        from->type.scale <= MOST_EXACT_POWER_OF_TEN)
        return (double)(int64_t)exact / unit;
    double real = 0;
    if (scale_by_top_bits(exact, from->type.scale, &real))
        return real;

    char text[LG_PRINT_MAX];
    lg_parse_double(text, lg_print_value(from->type, lg_value_at(from, row), text), &real);
    return real;
}

/* Whether `real`, a value of type `to`, still is or prints as the number that it came from. */
static bool keeps_digits(const LgColumn *from, size_t row, LgType to, double real) {
    char text[LG_PRINT_MAX];
    if (lg_type_is_real(from->type)) {
        double original = lg_real_at(from, row), printed;
        return real == original || isnan(real) ||
               (lg_parse_double(text, lg_print_value(to, &real, text), &printed) && printed == original);
    }
    LgInt128 original = lg_exact_at(from, row), printed;
    if (ABS(original) < lg_power_of_ten(to.id == LG_FLOAT ? FLT_DIG : DBL_DIG) ||
        (!from->type.scale && (LgInt128)real == original))
        return true;
    size_t length = lg_print_value(to, &real, text);
    return lg_parse_decimal(text, length, LG_MAX_PRECISION, from->type.scale, &printed) == LG_PARSED_EXACT &&
           printed == original;
}

/* False if it is too large for the result's type, in which case the row is rejected. */
static bool set_real(LgCall *call, size_t row, double value) {
    double stored = ((double *)call->out.values)[row] = call->out.type.id == LG_FLOAT ? (float)value : value;
    if (isfinite(stored) || !isfinite(value))
        return true;
    lg_call_overflow(call, row);
    return false;
}

void lg_number_to_real(LgCall *call) {
    const LgColumn from = call->args[0];
    double unit = (double)lg_power_of_ten(from.type.scale);
    LG_EACH_ROW (row, call->rows)
        if (set_real(call, row, nearest_real(&from, row, unit)) && call->expr->setting == LG_EXACTLY &&
            !keeps_digits(&from, row, call->out.type, lg_real_at(&call->out, row)))
            fail_inexact(call, row);
}

void lg_text_to_real(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView text = lg_view_strip(lg_view_at(&call->args[0], row));
        double value;
        const LgColumn parsed = {{LG_DOUBLE}, LG_CONSTANT, &value};
        if (!lg_parse_double(text.data, text.length, &value))
            lg_call_fail(call, row, "not a number that a double holds");
        else if (set_real(call, row, value) && call->expr->setting == LG_EXACTLY &&
                 !keeps_digits(&parsed, row, call->out.type, lg_real_at(&call->out, row)))
            fail_inexact(call, row);
    }
}
