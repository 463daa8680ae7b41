#include "mapping/expr/tree.h"

#include <string.h>

#include "mapping/expr/functions.h"
#include "mapping/text/parse.h"

LgExpr *lg_expr_new(LgExprKind kind, const char *start, const char *end) {
    LgExpr *expr = g_new(LgExpr, 1);
    *expr = (LgExpr){.kind = kind, .start = start, .end = end};
    return expr;
}

LgExpr *lg_expr_new_call(const LgFunction *function, const char *start, const char *end) {
    LgExpr *call = lg_expr_new(LG_EXPR_CALL, start, end);
    call->function = function;
    call->type.id = function->result;
    call->kernel = function->kernel;
    call->style = function->style;
    call->setting = function->setting;
    return call;
}

void lg_expr_free(LgExpr *expr) {
    for (size_t i = 0; i < expr->n_args; i++)
        lg_expr_free(expr->args[i]);
    if (expr->state && expr->free_state)
        expr->free_state(expr->state);
    g_free(expr->args);
    g_free(expr->name);
    g_free(expr->bytes);
    g_free(expr);
}

void lg_expr_add_arg(LgExpr *call, LgExpr *arg) {
    if ((call->n_args & (call->n_args - 1)) == 0) /* Full at each power of two. */
        call->args = g_renew(LgExpr *, call->args, MAX(call->n_args * 2, 1));
    call->args[call->n_args++] = arg;
    call->height = MAX(call->height, arg->height + 1);
    call->start = MIN(call->start, arg->start);
    call->end = MAX(call->end, arg->end);
}

void lg_expr_set_null(LgExpr *expr, LgType type) {
    lg_expr_set_value(expr, type,
                      &(LgScalar){.view = lg_type_storage(type) == LG_STORAGE_VIEW ? lg_view_empty : (LgView){0}});
    expr->is_null = true;
}

void lg_expr_set_value(LgExpr *expr, LgType type, const void *value) {
    expr->type = type;
    expr->is_constant = true;
    expr->is_null = false;
    memcpy(&expr->value, value, lg_type_width(type));
    if (lg_type_storage(type) != LG_STORAGE_VIEW)
        return;
    char *bytes =
        memcpy(g_malloc0(expr->value.view.length + LG_PADDING), expr->value.view.data, expr->value.view.length);
    g_free(expr->bytes);
    expr->value.view.data = expr->bytes = bytes;
}

void lg_expr_set_text(LgExpr *expr, const char *text, size_t length) {
    lg_expr_set_value(expr, (LgType){LG_TEXT}, &(LgView){text, length});
}

static bool set_decimal(LgExpr *expr, const char *text, size_t length) {
    const char *point = memchr(text, '.', length);
    size_t scale = point ? text + length - point - 1 : 0;
    LgScalar value;
    if (scale > LG_MAX_PRECISION ||
        lg_parse_decimal(text, length, LG_MAX_PRECISION, scale, &value.wide) != LG_PARSED_EXACT)
        return false;

    LgType type = {LG_DECIMAL, MAX(scale, 1), scale};
    while (ABS(value.wide) >= lg_power_of_ten(type.precision))
        type.precision++;
    if (lg_type_storage(type) == LG_STORAGE_INT64)
        value = (LgScalar){.whole = (int64_t)value.wide};
    lg_expr_set_value(expr, type, &value);
    return true;
}

bool lg_expr_set_number(LgExpr *expr, const char *text, size_t length) {
    LgScalar value;
    if (lg_parse_int64(text, length, &value.whole))
        lg_expr_set_value(expr, (LgType){LG_INT64}, &value);
    else if (!memchr(text, 'e', length) && !memchr(text, 'E', length))
        return set_decimal(expr, text, length);
    else if (lg_parse_double(text, length, &value.real))
        lg_expr_set_value(expr, (LgType){LG_DOUBLE}, &value);
    else
        return false;
    return true;
}

LgColumn lg_expr_column(const LgExpr *expr) {
    static const uint64_t null[1];
    return (LgColumn){expr->type, LG_CONSTANT, (void *)&expr->value, expr->is_null ? (uint64_t *)null : NULL};
}

bool lg_expr_has_parameter(const LgExpr *expr) {
    for (size_t i = 0; i < expr->n_args; i++)
        if (lg_expr_has_parameter(expr->args[i]))
            return true;
    return expr->kind == LG_EXPR_PARAMETER;
}

LgExcerpt lg_excerpt(const char *text, size_t length) {
    LgExcerpt excerpt = {0};
    const char *end;
    g_utf8_validate_len(text, MIN(length, sizeof excerpt.text - sizeof "..."), &end);
    char *out = excerpt.text;
    for (const char *at = text; at < end; at++)
        *out++ = g_ascii_iscntrl(*at) ? ' ' : *at;
    if (end < text + length)
        memcpy(out, "...", sizeof "...");
    return excerpt;
}
