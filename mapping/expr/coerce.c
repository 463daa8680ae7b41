/* The part of check.h that says which types go together. */
#include "mapping/expr/check.h"

#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"
#include "mapping/text/parse.h"

unsigned lg_whole_digits(const LgExpr *expr) {
    LgColumn constant = lg_expr_column(expr);
    LgInt128 most = expr->is_constant ? lg_exact_at(&constant, 0) : lg_exact_range(expr->type).most;
    unsigned digits = expr->type.scale;
    while (digits < LG_MAX_PRECISION && ABS(most) >= lg_power_of_ten(digits))
        digits++;
    return digits - expr->type.scale;
}

gboolean lg_check_convert(LgChecker *checker, LgExpr **slot, LgType type, LgRounding rounding) {
    if (lg_type_equal((*slot)->type, type))
        return TRUE;
    LgExpr *call = lg_expr_new_call(&lg_conversion, (*slot)->start, (*slot)->end);
    lg_expr_add_arg(call, *slot);
    *slot = call;
    call->type = type;
    call->setting = rounding;
    if (!lg_bind_conversion(checker, call))
        return FALSE;
    lg_check_fold(checker, call);
    return TRUE;
}

static gboolean fail_text(LgChecker *checker, const LgExpr *text, const char *wanted) {
    LgExcerpt value = lg_excerpt(text->value.view.data, text->value.view.length);
    if (text->kind == LG_EXPR_PARAMETER)
        return lg_check_fail(checker, text, LG_ERROR_TYPE, "%s must be %s here, but it is \"%s\"",
                             lg_expr_excerpt(text).text, wanted, value.text);
    return lg_check_fail(checker, text, LG_ERROR_TYPE, "'%s' must be %s here", value.text, wanted);
}

static gboolean parameter_to_number(LgChecker *checker, LgExpr *parameter, bool or_boolean) {
    LgView text = lg_view_strip(parameter->value.view);
    bool truth;
    if (or_boolean && lg_parse_boolean(text.data, text.length, &truth)) {
        lg_expr_set_value(parameter, (LgType){LG_BOOLEAN}, &(int64_t){truth});
        return TRUE;
    }
    return lg_expr_set_number(parameter, text.data, text.length) ||
           fail_text(checker, parameter, or_boolean ? "true, false or a number" : "a number");
}

/* Makes constant text into a time of day if `like` is one, else into a date or, failing that, a timestamp. */
static gboolean text_to_temporal(LgChecker *checker, LgExpr **slot, LgType like) {
    const LgExpr *text = *slot;
    LgView view = lg_view_strip(text->value.view);
    int64_t days;
    LgType type = {like.id == LG_TIME                             ? LG_TIME
                   : lg_parse_date(view.data, view.length, &days) ? LG_DATE
                                                                  : LG_TIMESTAMP};
    type.nanos = like.nanos && lg_find_nanos(view);
    type.local = like.local && type.id == LG_TIMESTAMP;
    return lg_check_convert(checker, slot, type, LG_EXACTLY) &&
           ((*slot)->is_constant ||
            fail_text(checker, text,
                      like.id == LG_TIME ? "a time like 23:59:59" : "a date like 2026-01-31 or 2026-01-31 23:59:59"));
}

static gboolean check_number(LgChecker *checker, LgExpr **slot, bool is_condition) {
    LgExpr *expr = *slot;
    if (lg_expr_is_untyped(expr))
        return parameter_to_number(checker, expr, is_condition);
    lg_check_drop_blank(expr);
    if (expr->type.id == LG_NULL)
        return lg_check_convert(checker, slot, (LgType){LG_INT64}, LG_EXACTLY);
    if (lg_type_is_number(expr->type))
        return TRUE;

    const char *hint = is_condition               ? "; compare it with something, and bracket a comparison after NOT"
                       : expr->type.id == LG_TEXT ? "; convert it with TO_DECIMAL or TO_INTEGER, or join texts with ||"
                       : expr->type.id == LG_DATE || expr->type.id == LG_TIMESTAMP
                           ? "; for sums with dates, use ADD_TO_DATE or DATE_DIFF"
                           : "";
    return lg_check_fail(checker, expr, LG_ERROR_TYPE, "%s is %s, not %s%s", lg_expr_excerpt(expr).text,
                         lg_type_name(expr->type).text, is_condition ? "a condition" : "a number", hint);
}

static gboolean check_moment(LgChecker *checker, LgExpr **slot) {
    LgExpr *expr = *slot;
    lg_check_drop_blank(expr);
    if (expr->type.id == LG_NULL)
        return lg_check_convert(checker, slot, (LgType){LG_DATE}, LG_EXACTLY);
    if (expr->type.id == LG_TEXT && expr->is_constant)
        return text_to_temporal(checker, slot, (LgType){LG_TIMESTAMP});
    return lg_type_is_moment(expr->type) ||
           lg_check_fail(checker, expr, LG_ERROR_TYPE, "%s is %s, not a date; convert it with %s",
                         lg_expr_excerpt(expr).text, lg_type_name(expr->type).text,
                         lg_type_is_number(expr->type) ? "TO_DATE and a format, or FROM_EPOCH" : "TO_DATE");
}

gboolean lg_check_as(LgChecker *checker, LgExpr **slot, char letter) {
    switch (letter) {
    case 't':
        return lg_check_convert(checker, slot, (LgType){LG_TEXT}, LG_EXACTLY);
    case 'b':
        return (*slot)->type.id == LG_BINARY || lg_check_convert(checker, slot, (LgType){LG_TEXT}, LG_EXACTLY);
    case 'r':
        return check_number(checker, slot, false) && lg_check_convert(checker, slot, (LgType){LG_DOUBLE}, LG_ROUNDED);
    case 'f':
        return check_number(checker, slot, true) && lg_check_convert(checker, slot, (LgType){LG_INT64}, LG_ROUNDED);
    case 'i':
        return check_number(checker, slot, false) && lg_check_convert(checker, slot, (LgType){LG_INT64}, LG_ROUNDED);
    case 'd':
        return check_moment(checker, slot);
    case 'n':
    case 'c':
        return check_number(checker, slot, letter == 'c');
    default:
        return TRUE;
    }
}

/* How firmly a value holds to its type: NULL takes any, a parameter most, and constant text that of a date. */
static int firmness(const LgExpr *expr) {
    if (expr->type.id == LG_NULL)
        return 0;
    if (lg_expr_is_untyped(expr) || expr->is_blank)
        return 1;
    return expr->type.id == LG_TEXT && expr->is_constant ? 2 : 3;
}

/* Brings a value into the family of `leader`: numbers, moments, or just its type. */
static gboolean join_family(LgChecker *checker, LgExpr **slot, const LgExpr *leader) {
    LgExpr *expr = *slot;
    if (leader->type.id != LG_TEXT)
        lg_check_drop_blank(expr);
    LgType type = expr->type, wanted = leader->type;
    if (type.id == LG_NULL || type.id == wanted.id || (lg_type_is_number(type) && lg_type_is_number(wanted)) ||
        (lg_type_is_moment(type) && lg_type_is_moment(wanted)))
        return TRUE;
    if (lg_expr_is_untyped(expr) && lg_type_is_number(wanted))
        return parameter_to_number(checker, expr, wanted.id == LG_BOOLEAN);
    if (type.id == LG_TEXT && expr->is_constant && (lg_type_is_moment(wanted) || wanted.id == LG_TIME))
        return text_to_temporal(checker, slot, wanted);

    bool has_moment = lg_type_is_moment(type) || lg_type_is_moment(wanted);
    return lg_check_fail(checker, expr, LG_ERROR_TYPE,
                         "%s is %s but %s is %s; convert one with TO_CHAR or %s, or give a field another type under "
                         "the source's columns",
                         lg_expr_excerpt(leader).text, lg_type_name(wanted).text, lg_expr_excerpt(expr).text,
                         lg_type_name(type).text, has_moment ? "TO_DATE" : "TO_DECIMAL");
}

static LgType common_type(LgExpr **const *slots, size_t count, LgRounding rounding) {
    LgType common = {LG_NULL};
    unsigned whole_digits = 0, scale = 0;
    bool needs_double = false, nanos = false, local = true;
    for (size_t i = 0; i < count; i++) {
        const LgExpr *expr = *slots[i];
        nanos |= expr->type.nanos;
        local &= expr->type.local || expr->type.id != LG_TIMESTAMP;
        if (lg_type_is_exact(expr->type)) {
            whole_digits = MAX(whole_digits, lg_whole_digits(expr));
            scale = MAX(scale, expr->type.scale);
            needs_double |= !expr->is_constant || rounding != LG_CLAMPED; /* A float field should equal 0.1. */
        }
        /* Within a family, each type is listed after those that it holds; but a double holds a decimal. */
        if (lg_type_is_real(expr->type) != lg_type_is_real(common) && common.id != LG_NULL)
            common = lg_type_is_real(common) ? common : expr->type;
        else if (expr->type.id > common.id)
            common = expr->type;
    }
    common.nanos = nanos;
    common.local &= local;
    if (common.id == LG_DECIMAL)
        return lg_decimal_type(whole_digits, scale);
    return common.id == LG_FLOAT && needs_double ? (LgType){LG_DOUBLE} : common;
}

gboolean lg_check_unify(LgChecker *checker, LgExpr **const *slots, size_t count, LgRounding rounding) {
    const LgExpr *leader = *slots[0];
    for (size_t i = 1; i < count; i++)
        if (firmness(*slots[i]) > firmness(leader))
            leader = *slots[i];
    for (size_t i = 0; i < count; i++)
        if (!join_family(checker, slots[i], leader))
            return FALSE;

    LgType common = common_type(slots, count, rounding);
    for (size_t i = 0; i < count; i++)
        if (!lg_check_convert(checker, slots[i], common, rounding))
            return FALSE;
    return TRUE;
}

gboolean lg_check_unify_pair(LgChecker *checker, LgExpr *call, LgRounding rounding) {
    return lg_check_unify(checker, (LgExpr * *[]){&call->args[0], &call->args[1]}, 2, rounding);
}
