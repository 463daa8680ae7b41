#include "mapping/expr/aggregates.h"

#include "mapping/expr/kernels.h"

static void free_value(void *value) {
    lg_expression_free(value);
}

static void clear_call(void *call) {
    g_free(((LgAggregate *)call)->label);
}

LgAggregates *lg_aggregates_new(void) {
    LgAggregates *aggregates = g_new(LgAggregates, 1);
    *aggregates = (LgAggregates){.values = g_ptr_array_new_with_free_func(free_value),
                                 .calls = g_array_new(FALSE, FALSE, sizeof(LgAggregate)),
                                 .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_array_set_clear_func(aggregates->calls, clear_call);
    return aggregates;
}

void lg_aggregates_free(LgAggregates *aggregates) {
    g_ptr_array_unref(aggregates->values);
    g_array_unref(aggregates->calls);
    g_hash_table_unref(aggregates->seen);
    g_free(aggregates);
}

/* The position of what `description`, which it takes, stands for: `next` if that is new. */
static size_t position_of(LgAggregates *aggregates, char *description, size_t next) {
    void *known = NULL;
    if (!g_hash_table_lookup_extended(aggregates->seen, description, NULL, &known))
        known = GSIZE_TO_POINTER(next);
    g_hash_table_insert(aggregates->seen, description, known);
    return GPOINTER_TO_SIZE(known);
}

static const LgExpr *find_inner(const LgExpr *expr) {
    for (size_t i = 0; i < expr->n_args; i++) {
        const LgExpr *arg = expr->args[i];
        const LgExpr *inner = arg->function && arg->function->bind == lg_bind_aggregate ? arg : find_inner(arg);
        if (inner)
            return inner;
    }
    return NULL;
}

static gboolean read_percent(LgChecker *checker, LgExpr *call, double *percent) {
    if (!lg_check_constant(checker, call->args[1], "the percentile") ||
        !lg_check_convert(checker, &call->args[1], (LgType){LG_DOUBLE}, LG_ROUNDED))
        return FALSE;
    *percent = call->args[1]->value.real;
    if (!(*percent >= 0 && *percent <= 100))
        return lg_check_fail(checker, call->args[1], LG_ERROR_USAGE, "the percentile must be from 0 to 100, not %g",
                             *percent);
    lg_expr_free(call->args[1]);
    call->args[1] = call->args[--call->n_args];
    return TRUE;
}

/* Turns the arguments (value, filter) into the one IIF(filter, value, NULL). */
static gboolean apply_filter(LgChecker *checker, LgExpr *call) {
    if (call->args[1]->type.id != LG_BOOLEAN && !lg_check_as(checker, &call->args[1], 'i'))
        return FALSE;
    LgExpr *value = call->args[0], *null = lg_expr_new(LG_EXPR_LITERAL, value->start, value->end);
    lg_expr_set_null(null, value->type);
    LgExpr *choice = lg_expr_new_call(lg_function_find("IIF", NULL), value->start, value->end);
    lg_expr_add_arg(choice, call->args[1]);
    lg_expr_add_arg(choice, value);
    lg_expr_add_arg(choice, null);
    choice->type = value->type;
    call->args[0] = choice;
    call->n_args = 1;
    return TRUE;
}

/* Takes the call's one argument. Calls that are written alike share it. */
static size_t add_value(const LgChecker *checker, LgExpr *call, char *description) {
    LgAggregates *aggregates = checker->scope->aggregates;
    LgExpr *value = call->args[--call->n_args];
    size_t position = position_of(aggregates, description, aggregates->values->len);
    if (position < aggregates->values->len)
        lg_expr_free(value);
    else
        g_ptr_array_add(
            aggregates->values,
            lg_expression_of_tree(value, g_strdup_printf("field \"%s\"", aggregates->field), checker->scope));
    return position;
}

static char *describe_arguments(const LgExpr *call) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < call->n_args; i++) {
        const LgExpr *arg = call->args[i];
        int length = (int)(arg->end - arg->start);
        g_string_append_printf(text, "%s %d %.*s", lg_type_name(arg->type).text, length, length, arg->start);
    }
    return g_string_free(text, FALSE);
}

/* Gives the call one more argument: the field that will hold the result of `aggregate`. */
static void add_result(const LgChecker *checker, LgExpr *call, LgAggregate aggregate) {
    LgAggregates *aggregates = checker->scope->aggregates;
    char *description = g_strdup_printf("%d %zu %s %a", aggregate.kind, aggregate.value,
                                        lg_type_name(aggregate.type).text, aggregate.percent);
    size_t position = position_of(aggregates, description, aggregates->calls->len);
    if (position == aggregates->calls->len) {
        aggregate.label =
            g_strdup_printf("field \"%s\": the group's %s", aggregates->field, lg_expr_excerpt(call).text);
        g_array_append_val(aggregates->calls, aggregate);
    }
    LgExpr *field = lg_expr_new(LG_EXPR_FIELD, call->start, call->end);
    field->field = checker->schema->count + position;
    field->type = aggregate.type;
    lg_expr_add_arg(call, field);
}

static LgType result_type(LgAggregateKind kind, LgType value) {
    switch (kind) {
    case LG_AGGREGATE_COUNT:
        return (LgType){LG_INT64};
    case LG_AGGREGATE_SUM:
    case LG_AGGREGATE_AVG:
        if (lg_type_is_real(value))
            return (LgType){LG_DOUBLE};
        return value.id == LG_DECIMAL || kind == LG_AGGREGATE_AVG ? lg_decimal_type(LG_MAX_PRECISION, value.scale)
                                                                  : (LgType){LG_INT64};
    case LG_AGGREGATE_MIN:
    case LG_AGGREGATE_MAX:
    case LG_AGGREGATE_FIRST:
    case LG_AGGREGATE_LAST:
        return value;
    default:
        return (LgType){LG_DOUBLE};
    }
}

gboolean lg_bind_aggregate(LgChecker *checker, LgExpr *call) {
    const char *name = call->function->name;
    if (!checker->scope->aggregates)
        return lg_check_fail(checker, call, LG_ERROR_USAGE,
                             "%s works on a group of rows, so it belongs under the fields of an aggregate step", name);
    const LgExpr *inner = find_inner(call);
    if (inner)
        return lg_check_fail(checker, inner, LG_ERROR_USAGE,
                             "nested aggregates take two steps: give this one the field\n    Inner: %s\n"
                             "  and add a second aggregate step, without by, with the field\n    %s: %.*sInner%.*s",
                             lg_expr_excerpt(inner).text, checker->scope->aggregates->field,
                             (int)(inner->start - call->start), call->start, (int)(call->end - inner->end), inner->end);

    LgAggregateKind kind = call->setting;
    LgAggregate aggregate = {kind, .type = result_type(kind, call->args[0]->type), .percent = 50};
    if (kind == LG_AGGREGATE_PERCENTILE && !read_percent(checker, call, &aggregate.percent))
        return FALSE;
    g_autofree char *description = describe_arguments(call);
    if (call->n_args == 2 && !apply_filter(checker, call))
        return FALSE;
    aggregate.value = add_value(checker, call, g_steal_pointer(&description));
    aggregate.kind = kind == LG_AGGREGATE_MEDIAN ? LG_AGGREGATE_PERCENTILE
                     : kind == LG_AGGREGATE_AVG  ? LG_AGGREGATE_SUM
                                                 : kind;
    add_result(checker, call, aggregate);
    if (kind == LG_AGGREGATE_AVG) { /* As a quotient, it is exact under ROUND and TRUNC. */
        add_result(checker, call, (LgAggregate){LG_AGGREGATE_COUNT, aggregate.value, {LG_INT64}, aggregate.percent});
        return lg_bind_quotient(checker, call);
    }
    call->type = aggregate.type;
    call->kernel = lg_same;
    return TRUE;
}
