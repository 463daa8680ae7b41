#include "mapping/expr/expression.h"
#include "mapping/steps/kinds.h"

typedef struct {
    LgStep step;
    LgExpression *condition;
} Filter;

static void filter_need(LgStep *step, const LgNeed *output, LgNeed *const *inputs) {
    for (size_t i = 0; i < step->schema->count; i++)
        inputs[0][i] |= output[i];
    lg_expression_need(((Filter *)step)->condition, inputs[0]);
}

static void filter_apply(const LgStep *step, LgContext *context, LgBatch *batch) {
    uint32_t *rows = lg_arena_new(&context->arena, uint32_t, batch->n_rows);
    size_t n_rows = lg_expression_select(((const Filter *)step)->condition, context, batch, rows);
    lg_batch_keep(context, batch, rows, n_rows);
}

static void filter_narrow(const LgStep *step, GArray *tests) {
    lg_expression_narrow(((const Filter *)step)->condition, tests);
}

static void filter_free(LgStep *step) {
    lg_expression_free(((Filter *)step)->condition);
    lg_schema_free(step->schema);
    g_free(step);
}

LgStep *lg_filter_plan(const LgStepRequest *request, GError **error) {
    const LgSchema *input = request->inputs[0];
    static const LgStepOps ops = {filter_need, filter_apply, filter_free, filter_narrow};
    LgExpression *condition = lg_expression_new_condition(request->body, "filter", input, request->scope, error);
    if (!condition)
        return NULL;
    Filter *filter = g_new(Filter, 1);
    *filter = (Filter){{&ops, lg_schema_copy(input)}, condition};
    return &filter->step;
}
