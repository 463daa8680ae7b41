#include "mapping/expr/check.h"

#include <string.h>

#include "mapping/expr/kernels.h"

void lg_checker_init(LgChecker *checker, const LgSchema *schema, const LgScope *scope) {
    *checker = (LgChecker){schema, scope, lg_pool_new(1 << 20)};
    lg_context_init(&checker->context, checker->pool);
}

void lg_checker_clear(LgChecker *checker) {
    lg_context_clear(&checker->context);
    lg_pool_free(checker->pool);
    g_clear_error(&checker->error);
}

/* Informatica splices a parameter into quoted text. Leaving it as it is would be silently wrong for those who mean so.
 */
static gboolean check_text(LgChecker *checker, const LgExpr *literal) {
    for (const char *at = literal->bytes; (at = strchr(at, '$')); at++) {
        g_autofree char *name = NULL;
        if (lg_parameter_reference(at, &name) && lg_parameters_get(checker->scope->parameters, name, NULL))
            return lg_check_fail(checker, literal, LG_ERROR_USAGE,
                                 "a parameter is not replaced inside quotes; write $$%s outside them, joined to any "
                                 "text with ||. To keep the $ signs, part them from the name: '$$' || '%s'",
                                 name, name);
    }
    return TRUE;
}

static gboolean check_parameter(LgChecker *checker, LgExpr *parameter) {
    const char *value = lg_parameters_get(checker->scope->parameters, parameter->name, &checker->error);
    if (value)
        lg_expr_set_text(parameter, value, strlen(value));
    return value != NULL;
}

void lg_check_drop_blank(LgExpr *expr) {
    if (!expr->is_blank)
        return;
    expr->kind = LG_EXPR_LITERAL;
    expr->is_blank = false;
    lg_expr_set_null(expr, (LgType){LG_NULL});
}

/* Makes a bare name that no field has into the built-in value of that name, if there is one. */
static bool set_built_in(const LgChecker *checker, LgExpr *name) {
    const struct {
        const char *name;
        LgTypeId type;
        int64_t value;
    } values[] = {
        {"SYSDATE", LG_TIMESTAMP, checker->scope->started},
        {"SESSSTARTTIME", LG_TIMESTAMP, checker->scope->started},
        {"DD_INSERT", LG_INT64, 0},
        {"DD_UPDATE", LG_INT64, 1},
        {"DD_DELETE", LG_INT64, 2},
        {"DD_REJECT", LG_INT64, 3},
    };
    for (size_t i = 0; *name->start != '"' && i < G_N_ELEMENTS(values); i++) {
        if (g_ascii_strcasecmp(name->name, values[i].name) == 0) {
            name->kind = LG_EXPR_LITERAL;
            lg_expr_set_value(name, (LgType){values[i].type}, &values[i].value);
            return true;
        }
    }
    return false;
}

static gboolean check_field(LgChecker *checker, LgExpr *field) {
    g_autoptr(GError) unknown = NULL;
    gssize position = lg_schema_resolve(checker->schema, field->name, &unknown);
    if (position < 0)
        return set_built_in(checker, field) ||
               lg_check_fail(checker, field, LG_ERROR_USAGE, "%s%s", unknown->message,
                             *field->start == '"'   ? "\n  double quotes name a field; text goes in single ones"
                             : *field->start == '$' ? "\n  a parameter is written $$name or $name$"
                                                    : "");
    field->field = position;
    field->type = checker->schema->fields[position].type;
    field->is_blank = field->type.emptiness != LG_NOT_EMPTY;
    if (field->type.emptiness == LG_ONLY_NULLS)
        lg_check_drop_blank(field);
    field->type.emptiness = LG_NOT_EMPTY;
    return TRUE;
}

static gboolean check_call(LgChecker *checker, LgExpr *call) {
    const LgFunction *function = call->function;
    const char *letters = function->arguments;
    size_t least = strcspn(letters, "|*"), most = strchr(letters, '*') ? SIZE_MAX : strlen(letters) - !!letters[least];
    if (call->n_args < least || call->n_args > most)
        return lg_check_fail(checker, call, LG_ERROR_USAGE, "too %s arguments for %s; %s",
                             call->n_args < least ? "few" : "many", function->name, function->help);

    for (size_t i = 0; i < call->n_args; i++) {
        letters += *letters == '|';
        if (!lg_check(checker, call->args[i]))
            return FALSE;
        if (lg_type_is_nested(call->args[i]->type) && *letters != 'x')
            return lg_check_fail(checker, call->args[i], LG_ERROR_TYPE,
                                 "%s is %s, which %s does not take; pick a part of it, as in a.b or a[0]",
                                 lg_expr_excerpt(call->args[i]).text, lg_type_name(call->args[i]->type).text,
                                 function->name);
        if (!lg_check_as(checker, &call->args[i], *letters)) {
            if (!function->precedence)
                g_prefix_error(&checker->error, "%s: ", function->name);
            return FALSE;
        }
        letters += letters[1] != '*';
    }
    if (function->bind && !function->bind(checker, call))
        return FALSE;
    lg_check_fold(checker, call);
    return TRUE;
}

gboolean lg_check(LgChecker *checker, LgExpr *expr) {
    checker->where = expr->start;
    switch (expr->kind) {
    case LG_EXPR_LITERAL:
        return expr->type.id != LG_TEXT || check_text(checker, expr);
    case LG_EXPR_PARAMETER:
        return check_parameter(checker, expr);
    case LG_EXPR_FIELD:
        return check_field(checker, expr);
    default:
        return check_call(checker, expr);
    }
}

void lg_check_fold(LgChecker *checker, LgExpr *call) {
    call->is_constant = false;
    if (call->style & LG_VOLATILE)
        return;
    for (size_t i = 0; i < call->n_args; i++)
        if (!call->args[i]->is_constant)
            return;

    LgContext *context = &checker->context;
    LgFrame frame = {context, &(LgBatch){.n_rows = 1, .origins = &(LgOrigin){0}}, "", checker->scope->zone};
    LgRows rows = lg_rows_all(1);
    LgColumn result = lg_evaluate(&frame, call, &rows);
    if (!context->row_errors->len && !context->stop) {
        if (lg_column_is_valid(&result, 0))
            lg_expr_set_value(call, call->type, result.values);
        else
            lg_expr_set_null(call, call->type);
    }
    lg_context_forget_row_errors(context);
    g_clear_error(&context->stop);
    lg_arena_reset(&context->arena);
}

gboolean lg_check_constant(LgChecker *checker, const LgExpr *arg, const char *what) {
    return (arg->is_constant && !arg->is_null) ||
           lg_check_fail(checker, arg, LG_ERROR_USAGE,
                         "%s must be a literal or a parameter, and not NULL; to vary it, put whole calls in an IIF",
                         what);
}
